#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "tools/cli/framework/arguments.h"

namespace retick::cli {

// Fills those of the `allowed` options that are not given yet from a TOML file, whose keys write - as _.
// A relative path in it, for an option whose value is a DIR, counts from the file's folder.
Outcome<> read_config_file(const std::filesystem::path& file, std::span<const Option* const> allowed,
                           Arguments& arguments);

}  // namespace retick::cli
