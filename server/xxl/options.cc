#include "server/xxl/options.h"

#include <algorithm>

namespace retick::xxl {
namespace {

// Says whether the path began with it.
bool strip(std::vector<std::string>& path, std::string_view context) {
  std::string begun;
  for (auto next = path.begin(); next != path.end() && begun.size() < context.size();) {
    begun.append("/").append(*next++);
    if (begun != context) continue;
    path.erase(path.begin(), next);
    return true;
  }
  return false;
}

}  // namespace

std::vector<std::string> strip_context_path(std::span<const std::string> path, const Options& options) {
  std::vector<std::string> rest;
  std::ranges::copy_if(path, std::back_inserter(rest), [](const std::string& segment) { return !segment.empty(); });
  if (!strip(rest, options.path)) strip(rest, "/xxl-job-admin");
  return rest;
}

}  // namespace retick::xxl
