#include "history/replay/views.h"

#include "base/quote.h"
#include "base/time_text.h"
#include "base/utf8.h"
#include "engine/limits.h"
#include "engine/rules/outcome.h"
#include "history/describe.h"
#include "history/job_json.h"
#include "history/replay/inquiry.h"

namespace retick::replaying {
namespace {

std::string_view standing_of(const State& state, const Job& job) {
  if (job.removed) return "removed";
  if (const Reason hold = rules::held_by(state, job); hold != Reason::none) return EnumNameReason(hold);
  const bool is_over = job.spec().schedule() != ScheduleKind::none && job.next_due == kNever && job.triggers.empty();
  return is_over ? "finished" : "active";
}

std::string schedule_text(const JobSpec& spec) {
  const std::string_view kind = EnumNameScheduleKind(spec.schedule());
  switch (spec.schedule()) {
    case ScheduleKind::none:
      return view(spec.after()).empty() ? "by hand" : "after other jobs";
    case ScheduleKind::cron:
      return to_utf8(view(spec.cron()));
    case ScheduleKind::at:
      return fmt::format("{} {}", kind, format_instant(instant(spec.anchor_ms())));
    default:
      return fmt::format("{} {}", kind, format_duration(Millis{spec.period_ms()}));
  }
}

boost::json::value cut_value(const boost::json::value* value) {
  if (value == nullptr) return nullptr;
  return value->is_string() || value->is_structured() ? boost::json::value(shown_in_line(*value)) : *value;
}

struct Silence {
  bool after_stop = false;  // The state's last event is a clean stop.
  std::optional<event::Tick> next_tick;
};

Silence silence_after(const Inquiry& inquiry, const State& state) {
  Silence silence;
  const Seq from = std::max(state.seq, or_give_up(inquiry.journal().start()).head.seq + 1) - 1;
  inquiry.walk(from, {}, [&](Seq seq, const Event& event, std::uint32_t) {
    if (seq == state.seq) silence.after_stop = event.as<command::Stopped>() != nullptr;
    if (const auto* tick = event.as<event::Tick>(); tick != nullptr && seq > state.seq) silence.next_tick = *tick;
    return !silence.next_tick;
  });
  return silence;
}

// The server's condition between the state and the next tick, and a sentence on it unless it was running.
std::pair<std::string_view, std::string> condition_of(const State& state, const Silence& silence, Instant asked) {
  const std::string last = format_instant(state.now());
  if (!silence.next_tick) {
    if (silence.after_stop) return {"down", fmt::format("The server was down: it stopped cleanly at {}.", last)};
    if (asked - state.now() <= kLateMax) return {"running", ""};
    return {"unknown", fmt::format("The journal ends at {}, and says nothing of later times.", last)};
  }
  const event::Tick& next = *silence.next_tick;
  const std::string span = fmt::format("from {} to {}", last, format_instant(wall_of(next)));
  const Millis passed = elapsed_of(next) - state.elapsed_now();
  if (next.after() == Reason::server_down) {
    const std::string_view cause = silence.after_stop ? "a clean stop" : "a crash";
    return {"down", fmt::format("The server was down {}, after {}.", span, cause)};
  }
  if (next.after() == Reason::restored)
    return {"unknown", fmt::format("What happened {} was lost in a restore.", span)};
  if (next.after() != Reason::none || passed > kLateMax) {
    const Reason reason = next.after() != Reason::none ? next.after() : Reason::server_stalled;
    return {"stalled", fmt::format("The server decided nothing {} ({}).", span, EnumNameReason(reason))};
  }
  if (wall_of(next) - state.now() - passed < kClockStepMin) return {"running", ""};
  return {"running", fmt::format("The server's clock stepped {}.", span)};
}

}  // namespace

JsonObject row_json(const State& state, const Job& job) {
  JsonObject out{{"name", job.name()},
                 {"group", names_in(state).of(job.spec().group())},
                 {"schedule", schedule_text(job.spec())},
                 {"version", job.version},
                 {"state", standing_of(state, job)},
                 {"next", time_json(job.next_due)},
                 {"open_triggers", job.triggers.size()},
                 {"pool", EnumNamePool(job.pool_at(state.elapsed_now()))}};
  boost::json::array backlog;
  for (const auto& [slots, cause] : job.extras().backlog) {
    backlog.emplace_back(
        fmt::format("{} {} to {}", EnumNameCause(cause), format_instant(slots.first), format_instant(slots.last)));
  }
  if (!backlog.empty()) out["backlog"] = std::move(backlog);
  boost::json::array parents;
  for (const JobId parent : job.extras().parents_succeeded) parents.emplace_back(names_in(state).of(parent));
  if (!parents.empty()) out["parents_succeeded"] = std::move(parents);
  return out;
}

JsonObject row_json(const State& state, const Run& run) {
  const Trigger& trigger = state.triggers[run.trigger];
  JsonObject out{{"id", std::to_underlying(run.id)}, {"job", state.jobs[run.job].name()},
                 {"due", time_json(trigger.due)},    {"cause", EnumNameCause(trigger.cause)},
                 {"attempt", run.attempt},           {"status", EnumNameStatus(run.status)}};
  if (trigger.shards != 0) out["shard"] = run.shard;
  if (run.executor != ExecutorId::none) out["executor"] = names_in(state).of(run.executor);
  if (!run.sent() && run.wait != Reason::none) out["waits_for"] = EnumNameReason(run.wait);
  if (run.stop != Reason::none) out["stopping"] = EnumNameReason(run.stop);
  return out;
}

JsonObject row_json(const State& state, const Executor& executor) {
  return {{"name", to_utf8(executor.name)},
          {"group", names_in(state).of(executor.group)},
          {"presence", event::EnumNamePresence(executor.presence)},
          {"drained", executor.drained},
          {"leaving", executor.leaving},
          {"active", executor.active},
          {"capacity", executor.capacity}};
}

JsonObject row_json(const State&, const Group& group) {
  return {{"name", group.name}, {"paused", group.paused}, {"jobs", group.jobs}};
}

JsonObject whole_job_json(const State& state, const Job& job) {
  JsonObject out = job_json(job.spec(), text_as<Action>(job.action.view()), job.paused, names_in(state));
  for (const auto& [key, value] : row_json(state, job)) out[key] = value;
  out.erase("schedule");
  return out;
}

boost::json::array changes_between(const JsonObject& was, const JsonObject& now) {
  boost::json::array changes;
  const auto add = [&](std::string_view key) {
    changes.push_back(
        JsonObject{{"key", key}, {"was", cut_value(was.if_contains(key))}, {"now", cut_value(now.if_contains(key))}});
  };
  for (const auto& member : was) {
    if (!now.contains(member.key()) || now.at(member.key()) != member.value()) add(member.key());
  }
  for (const auto& member : now) {
    if (!was.contains(member.key()) && !member.value().is_null()) add(member.key());
  }
  return changes;
}

JsonObject moment_json(const Inquiry& inquiry, const State& state, Instant asked) {
  const bool is_later = asked != kNever && asked > state.now();
  JsonObject out{{"seq", state.seq}, {"time", time_json(is_later ? asked : state.now())}, {"server", "running"}};
  if (!is_later) return out;
  const auto [server, note] = condition_of(state, silence_after(inquiry, state), asked);
  out["server"] = server;
  if (!note.empty()) out["note"] = note;
  return out;
}

Focus::Focus(const Inquiry& inquiry, const State& state) : state_(state) {
  const std::string job_name = inquiry.text("job");
  const std::string group_name = inquiry.text("group");
  if (!job_name.empty() && !group_name.empty()) refuse_key("group", "give a job or a group, not both");
  if (const Job* job = state.find_job(job_name)) {
    job_ = job->id;
    group_ = job->spec().group();
  } else if (const Group* group = state.find_group(group_name)) {
    group_ = group->id;
  } else if (!job_name.empty() || !group_name.empty()) {
    missing_ = fmt::format("{} named {}", job_name.empty() ? "group" : "job", quote(job_name + group_name));
  }
}

void Focus::require_found() const {
  if (found()) return;
  give_up(QueryError::Kind::not_found,
          fmt::format("there was no {} at {} (event {})", missing_, format_instant(state_.now()), state_.seq));
}

bool Focus::has(const Job& job) const { return job_ != JobId::none ? job.id == job_ : has_group(job.spec().group()); }

bool Focus::has(const Run& run) const { return has(state_.jobs[run.job]); }

}  // namespace retick::replaying
