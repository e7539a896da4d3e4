// Finds a request's row, in a time that depends on the path and not on the size of the table.
#pragma once

#include <string>
#include <vector>

#include "server/api/route.h"

namespace retick::api {

struct Match {
  const Route* route = nullptr;
  std::span<const Route* const> at_path;  // The rows of all methods.
  std::vector<std::string> names;         // What the path has at the wildcards.
};

Match find_route(const http::Request& request, const retick::xxl::Options& options);

}  // namespace retick::api
