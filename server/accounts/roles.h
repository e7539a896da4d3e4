// What an account may do: a role in all groups, and higher ones in single groups.
//
// Grants name a group by its id, which no later group has, so a namesake inherits nothing.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/state/state.h"
#include "server/commands/refusal.h"

namespace retick {

// Each includes those before it.
enum class Role : std::uint8_t { none, viewer, operate, admin };

// "operator" for Role::operate.
std::string_view role_name(Role role);

class Roles {
 public:
  // Admin of all groups.
  static const Roles& all();
  // Each is "ROLE" or "ROLE:GROUP".
  static Admitted<Roles> read(const State& state, std::span<const std::string> texts);

  // GroupId::none stands for all groups, here and below. A lower role than the present one changes nothing.
  void grant(Role role, GroupId group = GroupId::none);

  Role in(GroupId group) const;
  // The highest in any group that still exists.
  Role highest(const State& state) const;
  bool sees(GroupId group) const { return in(group) >= Role::viewer; }
  bool is_admin() const { return everywhere_ == Role::admin; }
  const std::map<GroupId, Role>& by_group() const { return groups_; }

  // Forbidden, unless they include `role` in `group`. The refusal names only a group that they see.
  Admitted<> require(const State& state, Role role, GroupId group) const;

  // As read() takes them, without the groups that are gone.
  std::vector<std::string> texts(const State& state) const;
  std::string text(const State& state) const;

  // For side records: one word.
  std::string pack() const;
  static std::optional<Roles> unpack(std::string_view word);

  bool operator==(const Roles&) const = default;

 private:
  Role everywhere_ = Role::none;
  std::map<GroupId, Role> groups_;  // Each is higher than everywhere_.
};

}  // namespace retick
