// Who is asking. It is worked out anew from the request's credential before each step of a call.
#pragma once

#include <string>
#include <vector>

#include "server/accounts/roles.h"

namespace retick::api {

struct Caller {
  // How a caller of Front::xxl_executor got in without a group's own token.
  enum class Fleet : std::uint8_t { no, shared_token, no_token };

  std::string account;  // As the audit trail names it.
  Roles roles;
  std::uint32_t user = 0;          // Of a login.
  GroupId executors_of{};          // Of a token for retick's own executors.
  Fleet fleet = Fleet::no;         // Every XXL-JOB group is within reach, and new ones may be made.
  std::vector<GroupId> xxl_owned;  // The groups whose own token it presented.

  // Whether it may register executors in that group, and report its runs.
  bool reaches(const Group& group) const {
    return group.xxl && (fleet != Fleet::no || std::ranges::find(xxl_owned, group.id) != xxl_owned.end());
  }
};

}  // namespace retick::api
