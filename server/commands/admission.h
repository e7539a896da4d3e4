// One request's turn with the engine. The engine trusts what it is given, so each command of an operator comes
// through a function of this folder, which checks all of the request first and then either refuses or submits.
#pragma once

#include <string_view>

#include "server/accounts/roles.h"
#include "server/commands/refusal.h"
#include "server/core/scheduler.h"

namespace retick {

// The state changes only by its own commands while it lives. It must not outlive this turn of the loop.
class Admission {
 public:
  // An empty `account` is the server itself. It and `roles` must outlive this.
  Admission(Scheduler& scheduler, std::string_view account, const Roles& roles = Roles::all())
      : scheduler_(scheduler), account_(account), roles_(roles), now_(scheduler.begin_inputs()) {}

  const State& state() const { return scheduler_.state(); }
  std::string_view account() const { return account_; }
  const Roles& roles() const { return roles_; }
  Instant now() const { return now_; }

  // `build(builder)` makes the body of the command.
  template <typename Build>
  void submit(Build build, const Text& text = {}) {
    scheduler_.submit(make_command(account_, build), text);
  }
  void store(SideRecord record) { scheduler_.store(std::move(record)); }

 private:
  Scheduler& scheduler_;
  std::string_view account_;
  const Roles& roles_;
  Instant now_;
};

// The row with that name, or not_found.
Admitted<const Job*> job_named(const State& state, std::string_view name);
Admitted<const Group*> group_named(const State& state, std::string_view name);
Admitted<const Executor*> executor_named(const State& state, const Group& group, std::string_view name);
Admitted<std::shared_ptr<const Calendar>> calendar_named(const State& state, std::string_view name);

// Calls `each` with every executor that the group knows, by name.
void for_each_executor(const State& state, GroupId group, const std::function<void(const Executor&)>& each);
std::size_t count_connected(const State& state, GroupId group);

inline const Action& action_in(const Text& text) { return *flatbuffers::GetRoot<Action>(text.bytes().data()); }

}  // namespace retick
