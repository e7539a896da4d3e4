#include "server/api/route_table.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "server/api/handlers.h"
#include "server/xxl/accounts/routes.h"
#include "server/xxl/admin/routes.h"
#include "server/xxl/executors/routes.h"
#include "server/xxl/import/desk.h"
#include "server/xxl/options.h"

namespace retick::api {
namespace {

// A tree of path segments.
struct PathNode {
  std::unordered_map<std::string_view, std::unique_ptr<PathNode>> children;
  std::vector<const Route*> routes;

  void add(const Route& route) {
    PathNode* node = this;
    for (const auto segment : std::views::split(route.path.substr(1), '/')) {
      auto& child = node->children[std::string_view(segment)];
      if (!child) child = std::make_unique<PathNode>();
      node = child.get();
    }
    for (const Route* other : node->routes) {
      RETICK_CHECK(other->method != route.method && other->method != kAnyMethod && route.method != kAnyMethod);
    }
    node->routes.push_back(&route);
  }

  // A literal segment comes before a wildcard.
  bool find(std::span<const std::string> path, Match& match) const {
    if (path.empty()) {
      match.at_path = routes;
      return !routes.empty();
    }
    const std::string& segment = path.front();
    if (segment.empty()) return false;
    const auto literal = segment != "*" ? children.find(segment) : children.end();
    if (literal != children.end() && literal->second->find(path.subspan(1), match)) return true;
    const auto wildcard = children.find("*");
    if (wildcard == children.end() || !wildcard->second->find(path.subspan(1), match)) return false;
    match.names.insert(match.names.begin(), segment);
    return true;
  }
};

struct PathTrees {
  PathNode ours;
  PathNode xxl;

  PathTrees() {
    for (const Route& route : all_routes()) (route.front == Front::api ? ours : xxl).add(route);
  }
};

}  // namespace

std::span<const Route> all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const std::span<const Route> part : {
             managing_routes(),
             user_routes(),
             xxl::login_routes(),
             xxl::user_routes(),
             history_routes(),
             replay_routes(),
             xxl::admin_routes(),
             xxl_executor_routes(),
             xxl_import::routes(),
         }) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }();
  return routes;
}

Match find_route(const http::Request& request, const retick::xxl::Options& options) {
  static const PathTrees trees;
  Match match;
  if (!trees.ours.find(request.path, match)) trees.xxl.find(strip_context_path(request.path, options), match);
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  const auto route = std::ranges::find_if(
      match.at_path, [&](const Route* row) { return row->method == method || row->method == kAnyMethod; });
  if (route != match.at_path.end()) match.route = *route;
  return match;
}

}  // namespace retick::api
