// What an error about damage or a newer format ends with.
#pragma once

#include <string_view>

namespace retick {

inline constexpr std::string_view kWayBack =
    "`retick salvage` keeps all that is intact, or `retick restore` puts back a backup";
inline constexpr std::string_view kUseNewer = "use the newer retick that wrote it";

}  // namespace retick
