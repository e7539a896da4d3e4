#pragma once

#include <string>
#include <string_view>

#include "tools/cli/framework/command.h"

namespace retick::cli {

// `path` is how the command is called: "retick job add".
std::string help_text(const Command& command, std::string_view path);

}  // namespace retick::cli
