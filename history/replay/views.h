// The rows of the engine's state as replay shows them. A key that has nothing to say is left out.
#pragma once

#include <boost/json/value.hpp>

#include "engine/state/state.h"
#include "history/json_fwd.h"

namespace retick::replaying {

// How it stands, without its settings.
JsonObject row_json(const State& state, const Job& job);
JsonObject row_json(const State& state, const Run& run);
JsonObject row_json(const State& state, const Executor& executor);
JsonObject row_json(const State& state, const Group& group);

// The same with its settings.
JsonObject whole_job_json(const State& state, const Job& job);

// {"key", "was", "now"} for each key that differs. Long values are cut.
boost::json::array changes_between(const JsonObject& was, const JsonObject& now);

// {"seq", "time", "server", "note"}: which state this is, and whether a server was deciding at the time `asked`.
class Inquiry;
JsonObject moment_json(const Inquiry& inquiry, const State& state, Instant asked);

// What the keys `job` and `group` leave to be shown.
class Focus {
 public:
  Focus(const Inquiry& inquiry, const State& state);

  bool found() const { return missing_.empty(); }
  void require_found() const;

  bool has(const Job& job) const;
  bool has(const Run& run) const;
  bool has(const Executor& executor) const { return has_group(executor.group); }
  bool has(const Group& group) const { return has_group(group.id); }

 private:
  bool has_group(GroupId group) const { return found() && (group_ == GroupId::none || group == group_); }

  const State& state_;
  JobId job_{};
  GroupId group_{};
  std::string missing_;
};

}  // namespace retick::replaying
