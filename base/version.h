#pragma once

#include <string_view>

namespace retick {

std::string_view version();

}  // namespace retick
