#include "history/describe.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/job_json.h"
#include "history/kinds.h"
#include "history/record.h"

namespace retick {

using namespace history;

namespace {

namespace json = boost::json;

// How much of a user's text a one-line message shows.
constexpr std::size_t kShownMax = 200;

// Wrappers that say what a number means.
struct Time {
  std::int64_t ms;
};
struct Deadline {
  std::int64_t ms;
};
struct Dates {
  std::span<const std::int32_t> days;
};

// Collects an event's fields, leaving out those that are not set.
class Fields {
 public:
  Fields(JsonObject& out, const Names& names) : out_(out), names_(names) {}

  // Takes keys and values by turns.
  template <typename Value, typename... More>
  void operator()(std::string_view key, const Value& value, const More&... more) {
    if (json::value written = write(value); !written.is_null()) out_[key] = std::move(written);
    if constexpr (sizeof...(more) > 0) (*this)(more...);
  }

 private:
  template <typename Value>
  json::value write(const Value& value) const {
    if constexpr (requires { names_.of(value); }) {
      return value == Value::none ? json::value() : json::value(names_.of(value));
    } else {
      return json::value(value);
    }
  }
  static json::value write(RunId id) { return id == RunId::none ? json::value() : json::value(std::to_underlying(id)); }
  static json::value write(Reason reason) { return word(EnumNameReason(reason)); }
  static json::value write(Status status) { return word(EnumNameStatus(status)); }
  static json::value write(Cause cause) { return word(EnumNameCause(cause)); }
  static json::value write(Pool pool) { return word(EnumNamePool(pool)); }
  static json::value write(event::Sequel sequel) { return word(EnumNameSequel(sequel)); }
  static json::value write(event::Presence presence) { return word(EnumNamePresence(presence)); }
  static json::value write(Deadline at) { return elapsed(at.ms) == kNoDeadline ? json::value() : json::value(at.ms); }
  static json::value write(Time at) {
    return instant(at.ms) == kNever ? json::value() : word(format_instant(instant(at.ms)));
  }
  static json::value write(const flatbuffers::String* text) {
    return view(text).empty() ? json::value() : json::value(to_utf8(view(text)));
  }
  static json::value write(const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* texts) {
    json::array written;
    for (const std::string& text : strings(texts)) written.emplace_back(to_utf8(text));
    return written.empty() ? json::value() : written;
  }
  static json::value write(Dates dates) {
    json::array written;
    for (const std::int32_t day : dates.days) written.emplace_back(format_date(day));
    return written;
  }
  static json::value word(std::string_view name) { return name == "none" ? json::value() : json::value(name); }

  JsonObject& out_;
  const Names& names_;
};

// All that is known of each kind: its fields, and the pattern of its message. In a pattern {key} is a field, and a part
// in [brackets] is left out unless all its fields are set.
struct Describer {
  Fields put;
  TextView text;
  const Names& names;

  using Pattern = std::string_view;

  Pattern operator()(const event::Tick& e) {
    put("wall_us", e.wall_us(), "elapsed_us", e.elapsed_us(), "after", e.after());
    return "the clock was read[, after {after}]";
  }
  Pattern operator()(const event::Heartbeat& e) {
    put("executor", e.executor());
    return "executor {executor} is alive";
  }
  Pattern operator()(const event::Sent& e) {
    put("executor", e.executor(), "first", e.first(), "last", e.last(), "sent", Time{e.wall_us() / 1000});
    return e.first() == e.last() ? "dispatch {first} was sent to {executor}"
                                 : "dispatches {first} to {last} were sent to {executor}";
  }
  Pattern operator()(const event::Acknowledged& e) {
    put("run", e.run(), "job", e.job(), "took_us", e.took_us());
    return "run {run} of {job} started";
  }
  Pattern operator()(const event::Reported& e) {
    put("run", e.run(), "job", e.job(), "executor", e.executor(), "status", e.status(), "exit_code", e.exit_code(),
        "started", Time{e.started_us() / 1000}, "duration_ms", e.duration_ms());
    if (const Report* report = text_as<Report>(text)) put("result", report->message());
    return "{executor} reported run {run} of {job} as {status} after {duration_ms} ms[: {result}]";
  }
  Pattern operator()(const event::Traced& e) {
    put("run", e.run(), "job", e.job(), "finding", e.finding());
    if (const Report* report = text_as<Report>(text)) put("detail", report->message());
    return "the dispatch of run {run} of {job} was traced: {finding}[ ({detail})]";
  }

  Pattern operator()(const event::Gap& e) {
    put("from", Time{e.from_ms()}, "to", Time{e.to_ms()}, "reason", e.reason());
    return e.reason() == Reason::clock_step ? "the clock stepped from {from} to {to}"
                                            : "nothing was decided from {from} to {to}: {reason}";
  }
  Pattern operator()(const event::Planned& e) {
    put("job", e.job(), "next", Time{e.next_ms()}, "reason", e.reason());
    return instant(e.next_ms()) == kNever ? "{job} has no next slot ({reason})"
                                          : "{job} is next due at {next} ({reason})";
  }
  Pattern operator()(const event::Triggered& e) {
    put("run", e.trigger(), "job", e.job(), "due", Time{e.due_ms()}, "cause", e.cause());
    put(e.cause() == Cause::after ? "planned" : "next", Time{e.next_ms()});
    put_param();
    return "{job} was triggered as run {run}, due {due} ({cause})";
  }
  Pattern operator()(const event::Skipped& e) {
    put_slots(e);
    put("blocker", e.blocker());
    return e.count() == 1 ? "{job} skipped its slot at {first}: {reason}[, behind run {blocker}]"
                          : "{job} skipped {count} slots from {first} to {last}: {reason}";
  }
  Pattern operator()(const event::Deferred& e) {
    put_slots(e);
    return e.count() == 1 ? "{job} will run its slot at {first} late ({cause}[, after {reason}])"
                          : "{job} will run {count} slots from {first} to {last} late ({cause}[, after {reason}])";
  }
  Pattern operator()(const event::Pinned& e) {
    put("run", e.trigger(), "job", e.job(), "executor", e.executor());
    return "run {run} of {job} may run only on {executor}";
  }
  Pattern operator()(const event::Split& e) {
    put("run", e.trigger(), "job", e.job(), "shards", e.shards());
    return "run {run} of {job} is shard 0 of {shards}";
  }
  Pattern operator()(const event::Opened& e) {
    put("run", e.run(), "job", e.job(), "trigger", e.trigger(), "due", Time{e.due_ms()}, "cause", e.cause(), "attempt",
        e.attempt(), "shard", e.shard(), "shards", e.shards(), "executor", e.executor());
    return e.shards() > 1 ? "run {run} of {job} is attempt {attempt} at shard {shard} of {shards} of trigger {trigger}"
                          : "run {run} of {job} is attempt {attempt} of trigger {trigger}";
  }
  Pattern operator()(const event::Waiting& e) {
    put("run", e.run(), "job", e.job(), "reason", e.reason(), "blocker", e.blocker(), "executor", e.executor(), "pool",
        e.pool(), "until_elapsed_ms", Deadline{e.until_ms()});
    return "run {run} of {job} waits[ for {executor}]: {reason}[, behind run {blocker}]";
  }
  Pattern operator()(const event::Dispatched& e) {
    put("run", e.run(), "job", e.job(), "executor", e.executor(), "pool", e.pool());
    return "run {run} of {job} was dispatched to {executor}";
  }
  Pattern operator()(const event::Doubted& e) {
    put("run", e.run(), "job", e.job(), "reason", e.reason());
    return "run {run} of {job} may or may not have arrived: {reason}";
  }
  Pattern operator()(const event::Recalled& e) {
    put("run", e.run(), "job", e.job(), "reason", e.reason());
    return "run {run} of {job} never started and is queued again: {reason}";
  }
  Pattern operator()(const event::Lagged& e) {
    put("run", e.run(), "job", e.job(), "count", e.count(), "since_elapsed_ms", e.since_ms(), "slow_until_elapsed_ms",
        e.slow_until_ms());
    return "run {run} of {job} was answered slowly ({count} in this minute)";
  }
  Pattern operator()(const event::Stopping& e) {
    put("run", e.run(), "job", e.job(), "executor", e.executor(), "reason", e.reason(), "until_elapsed_ms",
        Deadline{e.until_ms()});
    return "{executor} was told to end run {run} of {job}: {reason}";
  }
  Pattern operator()(const event::Closed& e) {
    put("run", e.run(), "job", e.job(), "status", e.status(), "reason", e.reason(), "outcome", e.outcome(), "sequel",
        e.sequel());
    return e.sequel() == event::Sequel::retry ? "run {run} of {job} ended as {status}[ ({reason})] and will be retried"
                                              : "run {run} of {job} ended as {status}[ ({reason})]";
  }
  Pattern operator()(const event::ParentEnded& e) {
    put("job", e.job(), "parent", e.parent(), "trigger", e.trigger(), "outcome", e.outcome(), "culprit", e.culprit(),
        "reason", e.reason());
    return "{parent}, which {job} runs after, ended as {outcome}[ in run {culprit}][; ignored: {reason}]";
  }
  Pattern operator()(const event::PresenceChanged& e) {
    put("executor", e.executor(), "presence", e.presence());
    return "executor {executor} is {presence}";
  }

  Pattern operator()(const command::Started& e) {
    put("version", e.version());
    if (const command::Settings* settings = e.settings()) {
      put("executor_wait_ms", settings->executor_wait_ms(), "fast_pool", settings->fast_pool(), "slow_pool",
          settings->slow_pool());
    }
    return "the server started[, version {version}]";
  }
  Pattern operator()(const command::Stopped&) { return "the server stopped cleanly"; }
  Pattern operator()(const command::SetZone& e) {
    put("zone", e.name(), "offsets", view(e.offsets()).size());
    return "the offsets of zone {zone} were recorded";
  }
  Pattern operator()(const command::SetCalendar& e) {
    put("calendar", e.name(), "exclude", Dates{view(e.excluded())}, "extra", Dates{view(e.extra())});
    return "calendar {calendar} was saved[ by {account}]";
  }
  Pattern operator()(const command::RemoveCalendar& e) {
    put("calendar", e.name());
    return "calendar {calendar} was removed[ by {account}]";
  }
  Pattern operator()(const command::AddGroup& e) {
    put("group", e.name());
    return "group {group} was added[ by {account}]";
  }
  Pattern operator()(const command::SetXxlGroup& e) {
    put("group", e.group(), "number", e.number(), "app", e.app(), "title", e.title(), "addresses", e.addresses());
    return "group {group} was set up for the XXL-JOB executors of {app}[ at {addresses}][ by {account}]";
  }
  Pattern operator()(const command::PauseGroup& e) {
    put("group", e.group(), "paused", e.paused());
    return e.paused() ? "group {group} was paused[ by {account}]" : "group {group} was resumed[ by {account}]";
  }
  Pattern operator()(const command::RemoveGroup& e) {
    put("group", e.group());
    return "group {group} was removed[ by {account}]";
  }
  Pattern operator()(const command::SaveJob& e) {
    const JobSpec& spec = *flatbuffers::GetRoot<JobSpec>(e.spec()->data());
    put("job", spec.name(), "definition", job_json(spec, text_as<Action>(text), e.paused(), names));
    return "{job} was saved[ by {account}]";
  }
  Pattern operator()(const command::PauseJob& e) {
    put("job", e.job(), "paused", e.paused());
    return e.paused() ? "{job} was paused[ by {account}]" : "{job} was resumed[ by {account}]";
  }
  Pattern operator()(const command::RemoveJob& e) {
    put("job", e.job());
    return "{job} was removed[ by {account}]";
  }
  Pattern operator()(const command::RunJob& e) {
    put("job", e.job(), "executor", e.executor());
    put_param();
    return "a run of {job} was requested[ by {account}][, on {executor}]";
  }
  Pattern operator()(const command::Backfill& e) {
    put("job", e.job(), "first", Time{e.first_ms()}, "last", Time{e.last_ms()});
    return "a backfill of {job} from {first}[ to {last}] was requested[ by {account}]";
  }
  Pattern operator()(const command::KillRun& e) {
    put("run", e.run(), "job", e.job());
    return "a kill of run {run} of {job} was requested[ by {account}]";
  }
  Pattern operator()(const command::Register& e) {
    put("executor", e.name(), "group", e.group(), "peer", e.peer(), "version", e.version(), "incarnation",
        fmt::format("{:016x}", e.incarnation()), "capacity", e.capacity(), "window", e.window(), "expiry_ms",
        e.expiry_ms(), "leaving", e.leaving(), "unsupported", e.unsupported());
    return "executor {executor} joined group {group}[ from {peer}][, but is unsupported: {unsupported}]";
  }
  Pattern operator()(const command::Leave& e) {
    put("executor", e.executor());
    return "executor {executor} is shutting down";
  }
  Pattern operator()(const command::Disconnect& e) {
    put("executor", e.executor(), "detail", e.detail());
    return "executor {executor} disconnected[: {detail}]";
  }
  Pattern operator()(const command::DrainExecutor& e) {
    put("executor", e.executor(), "drained", e.drained());
    return e.drained() ? "executor {executor} was drained[ by {account}]"
                       : "executor {executor} was undrained[ by {account}]";
  }
  Pattern operator()(const command::IssueToken& e) {
    put("token", e.name(), "group", e.group(), "roles", e.roles());
    return "token {token} was issued[ for executors of {group}][ as {roles}][ by {account}]";
  }
  Pattern operator()(const command::RevokeToken& e) {
    put("token", e.name());
    return "token {token} was revoked[ by {account}]";
  }
  Pattern operator()(const command::ChangeUser& e) {
    put("user", e.name(), "change", EnumNameUserChange(e.change()), "roles", e.roles());
    switch (e.change()) {
      case command::UserChange::added:
        return "user {user} was added[ as {roles}][ by {account}]";
      case command::UserChange::roles_set:
        return "the roles of user {user} were set to {roles}[ by {account}]";
      case command::UserChange::password_set:
        return "the password of user {user} was set[ by {account}]";
      case command::UserChange::removed:
        return "user {user} was removed[ by {account}]";
      case command::UserChange::logged_in:
        return "user {user} logged in";
      case command::UserChange::logged_out:
        return "user {user} logged out";
    }
    return "user {user} was changed";
  }

  Pattern operator()(const command::Restored& e) {
    put("source", e.source());
    return e.salvaged() ? "the intact part of {source} was salvaged, and all jobs are held"
                        : "the journal was restored from {source}, and all jobs are held";
  }
  Pattern operator()(const command::Release&) { return "the jobs were released[ by {account}]"; }
  Pattern operator()(const command::Pruned& e) {
    put("through", e.through());
    put("archive", e.archive());
    return "the events up to {through} were pruned[ and archived in {archive}]";
  }

  void put_slots(const auto& e) {
    put("job", e.job(), "first", Time{e.first_ms()}, "last", Time{e.last_ms()}, "count", e.count(), "reason",
        e.reason(), "cause", e.cause(), "next", Time{e.next_ms()});
  }
  void put_param() {
    if (const Action* action = text_as<Action>(text)) put("param", action->param());
  }
};

std::string fill_in(std::string_view pattern, const JsonObject& fields) {
  std::string message;
  std::size_t part_begin = 0;
  bool part_whole = true;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '[') {
      part_begin = message.size();
      part_whole = true;
    } else if (pattern[at] == ']') {
      if (!part_whole) message.resize(part_begin);
    } else if (pattern[at] == '{') {
      const std::size_t end = pattern.find('}', at);
      const json::value* value = fields.if_contains(pattern.substr(at + 1, end - at - 1));
      part_whole = part_whole && value != nullptr;
      message += value != nullptr ? shown_in_line(*value) : "none";
      at = end;
    } else {
      message += pattern[at];
    }
  }
  return message;
}

}  // namespace

std::string_view kind_name(const Event& event) {
  return std::ranges::lower_bound(named_kinds(), trait(event), {}, &NamedKind::trait)->name;
}

std::string shown_in_line(const json::value& value) {
  const std::string whole = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  return printable(cut_utf8(whole, kShownMax)) + (whole.size() > kShownMax ? "..." : "");
}

JsonObject describe_event(const Event& event, const Names& names) {
  constexpr std::size_t kUsualFields = 10;
  JsonObject out({{"kind", kind_name(event)}}, kUsualFields);
  if (!account_of(event).empty()) out["account"] = to_utf8(account_of(event));
  const std::string_view pattern = event.visit(Describer{Fields(out, names), event.text, names});
  const std::string message = fill_in(pattern, out);
  out["message"] = message;
  return out;
}

std::string event_line(const Event& event, const Names& names) {
  std::string line(kind_name(event));
  for (const auto& [key, value] : describe_event(event, names)) {
    if (key != "kind" && key != "message") line += fmt::format(" {}={}", std::string_view(key), shown_in_line(value));
  }
  return line;
}

}  // namespace retick
