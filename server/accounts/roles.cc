#include "server/accounts/roles.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace retick {
namespace {

constexpr std::array<std::string_view, 4> kRoleNames{"none", "viewer", "operator", "admin"};

}  // namespace

std::string_view role_name(Role role) { return kRoleNames[std::to_underlying(role)]; }

const Roles& Roles::all() {
  static const Roles roles = [] {
    Roles admin;
    admin.grant(Role::admin);
    return admin;
  }();
  return roles;
}

Admitted<Roles> Roles::read(const State& state, std::span<const std::string> texts) {
  Roles roles;
  for (const std::string_view text : texts) {
    const std::size_t colon = text.find(':');
    const auto* const name = std::find(kRoleNames.begin() + 1, kRoleNames.end(), text.substr(0, colon));
    if (name == kRoleNames.end()) {
      return invalid("roles", "{} is not a role; use admin, operator or viewer, alone or as in operator:GROUP",
                     quote(text));
    }
    const Group* group = nullptr;
    if (colon != std::string_view::npos) {
      group = state.find_group(text.substr(colon + 1));
      if (group == nullptr) return invalid("roles", "there is no group named {}", quote(text.substr(colon + 1)));
    }
    roles.grant(static_cast<Role>(name - kRoleNames.begin()), group != nullptr ? group->id : GroupId::none);
  }
  return roles;
}

void Roles::grant(Role role, GroupId group) {
  if (role <= in(group)) return;
  if (group != GroupId::none) {
    groups_[group] = role;
    return;
  }
  everywhere_ = role;
  std::erase_if(groups_, [&](const auto& entry) { return entry.second <= role; });
}

Role Roles::in(GroupId group) const {
  const auto found = groups_.find(group);
  return found != groups_.end() ? found->second : everywhere_;
}

Role Roles::highest(const State& state) const {
  Role best = everywhere_;
  for (const auto& [group, role] : groups_) {
    if (state.groups.find(group) != nullptr) best = std::max(best, role);
  }
  return best;
}

Admitted<> Roles::require(const State& state, Role role, GroupId group) const {
  if (in(group) >= role) return {};
  if (group == GroupId::none) return forbidden("this needs the role {} for all groups", role_name(role));
  const Group* row = sees(group) ? state.groups.find(group) : nullptr;
  if (row == nullptr) return forbidden("this needs the role {} in a group in which you have none", role_name(role));
  return forbidden("this needs the role {} in group {}, where yours is {}", role_name(role), quote(row->name),
                   role_name(in(group)));
}

std::vector<std::string> Roles::texts(const State& state) const {
  std::vector<std::string> out;
  if (everywhere_ != Role::none) out.emplace_back(role_name(everywhere_));
  for (const auto& [group, role] : groups_) {
    if (const Group* row = state.groups.find(group)) out.push_back(fmt::format("{}:{}", role_name(role), row->name));
  }
  return out;
}

std::string Roles::text(const State& state) const { return fmt::format("{}", fmt::join(texts(state), ", ")); }

// "1,7=2" is viewer of all, and operator of group 7.
std::string Roles::pack() const {
  std::string word = std::to_string(std::to_underlying(everywhere_));
  for (const auto& [group, role] : groups_) {
    word += fmt::format(",{}={}", std::to_underlying(group), std::to_underlying(role));
  }
  return word;
}

std::optional<Roles> Roles::unpack(std::string_view word) {
  std::istringstream in{std::string(word)};
  Roles roles;
  std::uint32_t group = 0;
  std::size_t role = 0;
  char mark = 0;
  do {
    if (!(in >> role) || role >= kRoleNames.size()) return std::nullopt;
    roles.grant(static_cast<Role>(role), GroupId{group});
  } while (in >> mark >> group >> mark);
  return roles.pack() == word ? std::optional(roles) : std::nullopt;
}

}  // namespace retick
