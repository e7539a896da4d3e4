#pragma once

#include <cstddef>
#include <string_view>

namespace retick {

// How many letters must be added, dropped or changed to make one word the other, whatever their case.
std::size_t edit_distance(std::string_view from, std::string_view to);

}  // namespace retick
