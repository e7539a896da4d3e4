// Where an executor asks the server to turn an HTTP connection into a Link.
#pragma once

#include <string_view>

namespace retick {

inline constexpr std::string_view kExecutorPath = "/api/v1/connect";
inline constexpr std::string_view kExecutorProtocol = "retick-executor/1";

}  // namespace retick
