// The way from a call to the history, which shows it only the groups that its caller sees.
#pragma once

#include <optional>
#include <utility>

#include "history/history.h"
#include "server/api/call.h"

namespace retick::api {

// None for one who sees all groups.
inline std::optional<History> confine(const History& history, const Roles& roles) {
  if (roles.sees(GroupId::none)) return std::nullopt;
  std::vector<GroupId> groups;
  groups.reserve(roles.by_group().size());
  for (const auto& [group, role] : roles.by_group()) groups.push_back(group);
  return history.confined_to(std::move(groups));
}

// Runs `ask(history)` on a worker, and then `use(call, answer)` on the loop.
template <typename Ask, typename Use>
Admitted<> ask_history(Call& call, Ask ask, Use use) {
  return call.prepare_on(
      call.services.workers,
      [ask = std::move(ask), use = std::move(use), roles = call.caller.roles](Call& reading) mutable -> Call::Step {
        const History& whole = reading.services.history;
        const std::optional<History> confined = confine(whole, roles);
        return [answer = ask(confined ? *confined : whole), use = std::move(use),
                roles = std::move(roles)](Call& same) mutable {
          if (same.caller.roles != roles) return same.refuse(503, "your roles changed meanwhile; ask again");
          return answer ? use(same, std::move(*answer)) : same.refuse(answer.error());
        };
      });
}

}  // namespace retick::api
