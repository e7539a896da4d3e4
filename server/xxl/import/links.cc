#include "server/xxl/import/links.h"

#include <algorithm>
#include <set>

namespace retick::xxl_import {
namespace {

// A depth-first walk with a stack of its own: a chain may be very long.
class LinkWalk {
 public:
  explicit LinkWalk(const Children& children) : children_(children) {}

  void start_at(std::uint32_t root) {
    if (!nodes_.contains(root)) enter(root);
    while (!path_.empty()) {
      Node& node = *path_.back();
      const std::vector<std::uint32_t>& children = children_.at(node.links.id);
      if (node.children_seen < children.size()) {
        follow(node, children[node.children_seen++]);
      } else {
        node.on_path = false;
        finished_.push_back(&node);
        path_.pop_back();
      }
    }
  }

  std::vector<JobLinks> parents_first() {
    std::vector<JobLinks> all;
    all.reserve(finished_.size());
    for (Node* node : finished_) all.push_back(std::move(node->links));
    std::ranges::reverse(all);
    return all;
  }

 private:
  struct Node {
    JobLinks links;
    std::size_t children_seen = 0;
    bool on_path = true;
  };

  Node& enter(std::uint32_t id) {
    path_.push_back(&nodes_.emplace(id, Node{.links{.id = id}}).first->second);
    return *path_.back();
  }

  void follow(Node& parent, std::uint32_t child) {
    using Cause = DroppedLink::Cause;
    const auto found = nodes_.find(child);
    if (!children_.contains(child)) {
      parent.links.dropped.push_back({child, Cause::dangling});
    } else if (found != nodes_.end() && found->second.on_path) {
      parent.links.dropped.push_back({child, child == parent.links.id ? Cause::self : Cause::cycle});
    } else {
      (found != nodes_.end() ? found->second : enter(child)).links.parents.push_back(parent.links.id);
    }
  }

  const Children& children_;
  std::map<std::uint32_t, Node> nodes_;
  std::vector<Node*> path_;
  std::vector<Node*> finished_;
};

}  // namespace

std::vector<JobLinks> plan_links(const Children& children) {
  std::set<std::uint32_t> listed;
  for (const auto& [id, own] : children) listed.insert(own.begin(), own.end());
  LinkWalk walk(children);
  // From the top first, so that a cycle is entered where its runs enter it.
  for (const auto& [id, own] : children) {
    if (!listed.contains(id)) walk.start_at(id);
  }
  for (const auto& [id, own] : children) walk.start_at(id);
  return walk.parents_first();
}

}  // namespace retick::xxl_import
