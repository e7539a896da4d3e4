#include "history/why/phrases.h"

#include "base/time_text.h"
#include "history/runs/run_json.h"

namespace retick::history {
namespace {

constexpr std::size_t kQuotedMax = 200;

std::string in_quotes(std::string_view text) {
  return fmt::format("\"{}{}\"", printable(cut_utf8(text, kQuotedMax)), text.size() > kQuotedMax ? "..." : "");
}

// "succeeded after 2s", "is still running"
std::string ending(const RunStory& run) {
  const std::string why = explain_reason(run.reason, run.blocker);
  const std::string because = why.empty() ? "" : " because " + why;
  std::string after;
  std::string said;
  if (run.result) {
    after = " after " + format_duration(Millis{run.result->reported.duration_ms()});
    if (!run.result->message.empty()) said = ": " + in_quotes(run.result->message);
  }
  switch (run.status) {
    case Status::succeeded:
      return "succeeded" + after;
    case Status::failed:
      if (!run.result) return "failed" + because;
      if (run.result->reported.exit_code() == 0) return "failed" + after + said;
      return fmt::format("failed{} with exit code {}{}", after, run.result->reported.exit_code(), said);
    case Status::timed_out:
      return "timed out" + after;
    case Status::killed:
      return "was killed" + after + (run.reason == Reason::killed ? "" : because);
    case Status::lost:
      return "was lost" + because +
             (run.late_result ? fmt::format(", though it later reported that it {}",
                                            EnumNameStatus(run.late_result->reported.status()))
                              : "");
    case Status::missed:
      return "never started" + because;
    case Status::queued:
      return "is waiting" + because;
    case Status::dispatched:
      return "has not been acknowledged yet";
    case Status::unknown:
      return (run.acknowledged != kNever ? "has not been heard of since" : "may or may not have started") + because;
    default:
      return why.empty() ? "is still running" : "is being stopped" + because;
  }
}

}  // namespace

bool is_import(const Hold& hold) {
  const auto* save = hold.command->event.as<command::SaveJob>();
  return save != nullptr && flatbuffers::GetRoot<JobSpec>(save->spec()->data())->awaits_release();
}

bool is_in_doubt(const RunStory& run) {
  return run.status == Status::unknown || (run.status == Status::lost && !run.late_result);
}

const RunStory& telling_run(const TriggerStory& trigger) {
  std::map<std::uint16_t, const RunStory*> last_attempts;  // By shard.
  for (const RunStory& run : trigger.runs) last_attempts[run.shard] = &run;
  // Open runs, then failures in the order in which they closed.
  const auto rank = [](const auto& entry) {
    const RunStory& run = *entry.second;
    return std::pair(run.status == Status::succeeded, run.closing);
  };
  return *std::ranges::min_element(last_attempts, {}, rank)->second;
}

std::string Phrases::names(std::span<const JobId> jobs, Seq seq) const {
  std::string text;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (i > 0) text += i + 1 < jobs.size() ? ", " : " and ";
    text += name(jobs[i], seq);
  }
  return text;
}

std::string Phrases::by_whom(const Kept& command) const {
  const std::string_view account = account_of(command.event);
  return (account.empty() ? "" : "by " + printable(account) + " ") + when(command);
}

std::string Phrases::when(const Kept& event) const {
  return (event.from_base ? "before the kept history begins at " : "at ") + time(event.time);
}

std::string Phrases::schedule(const JobSpec& spec) const {
  switch (spec.schedule()) {
    case ScheduleKind::cron:
      return fmt::format("cron {} in {}", in_quotes(view(spec.cron())), printable(view(spec.zone())));
    case ScheduleKind::every:
      return "every " + format_duration(Millis{spec.period_ms()});
    case ScheduleKind::delay:
      return format_duration(Millis{spec.period_ms()}) + " after each run";
    case ScheduleKind::at:
      return "once at " + time(instant(spec.anchor_ms()));
    default:
      return "none";
  }
}

std::string Phrases::obstacle(const Fate& fate) const {
  if (fate.outage && (is_misfire(fate.obstacle()) || fate.kind == Fate::Kind::unaccounted)) return outage(*fate.outage);
  if (fate.hold) return hold(*fate.hold, fate.setting);
  if (fate.edit) return "its schedule was edited " + by_whom(*fate.edit);
  if (fate.obstacle() == Reason::no_executor) return absent_executors(fate);
  return explain_reason(fate.obstacle(), fate.blocker);
}

std::string Phrases::hold(const Hold& hold, const Setting& setting) const {
  std::string text = fmt::format("it was {}", EnumNameReason(hold.reason));
  if (hold.reason == Reason::group_paused) {
    text = fmt::format("its group {} was paused", name(ids_of(hold.command->event).group, setting.seq));
  }
  if (is_import(hold)) text = "it was held since its import";
  const bool is_restore = hold.reason == Reason::held;
  text = (is_restore ? "all jobs were held after the restore" : text) + ' ' + by_whom(*hold.command);
  if (hold.release == nullptr) return text;
  return fmt::format("{}, until {} {}", text, is_restore ? "they were released" : "it was resumed",
                     by_whom(*hold.release));
}

std::string Phrases::outage(const Outage& outage) const {
  const auto& gap = outage.gap->body<event::Gap>();
  const Instant from = instant(gap.from_ms());
  const Instant to = instant(gap.to_ms());
  const std::string what = gap.reason() == Reason::restored ? "the journal was restored and lacks what happened"
                                                            : explain_reason(gap.reason(), RunId::none);
  std::string text =
      fmt::format("{} from {} to {} ({}", what, time(from), time(to), format_duration(std::chrono::abs(to - from)));
  if (gap.reason() == Reason::server_down && !outage.gap->from_base)
    text += outage.stop != nullptr ? ", after a clean stop" : ", after a crash";
  return text + ")";
}

std::string Phrases::absent_executors(const Fate& fate) const {
  const GroupId group = fate.setting.definition->spec().group();
  std::string text = fmt::format("no executor of group {} was available", name(group, fate.setting.seq));
  if (fate.departures.empty()) return text + " (none is known to have joined it)";
  for (const Kept& kept : fate.departures)
    text += (&kept == fate.departures.data() ? " (" : "; ") + departure(kept, group);
  return text + ")";
}

std::string Phrases::departure(const Kept& kept, GroupId group) const {
  const Event& event = kept.event;
  const std::string who = name(ids_of(event).executor, kept.seq);
  if (event.as<command::DrainExecutor>() != nullptr) return fmt::format("{} was drained {}", who, by_whom(kept));
  const auto* disconnect = event.as<command::Disconnect>();
  const auto* joined = event.as<command::Register>();
  if (joined != nullptr && !view(joined->unsupported()).empty()) {
    return fmt::format("{} is unsupported: {}", who, printable(view(joined->unsupported())));
  }
  if (disconnect != nullptr && catalog.is_xxl(group, kept.seq)) {
    return fmt::format("{} could not be reached {}: {}", who, when(kept), in_quotes(view(disconnect->detail())));
  }
  std::string_view what = "disconnected";
  if (event.as<command::Leave>() != nullptr) what = "began to shut down";
  if (joined != nullptr) what = "joined";
  if (const auto* changed = event.as<event::PresenceChanged>()) {
    what = changed->presence() == event::Presence::away ? "did not come back after the restart" : "expired";
  }
  return fmt::format("{} {} {}", who, what, when(kept));
}

std::string Phrases::course(const TriggerStory& trigger) const {
  const RunStory& run = telling_run(trigger);
  const auto id = std::to_underlying(run.id);
  if (!trigger.has_run()) return fmt::format("was triggered as run {}, which {}", id, ending(run));

  const RunStory& first = *std::ranges::min_element(trigger.runs, {}, &RunStory::left);
  if (run.dispatch == 0 && run.status == Status::lost) {
    return fmt::format(
        "was triggered as run {}, which may or may not have run: it was still waiting where the restored journal ends",
        id);
  }
  std::string lateness = "at a time that is no longer kept";
  if (first.left() != kNever && trigger.runs.front().id == trigger.id) {
    const Millis late = first.left() - trigger.due;
    lateness = late > Millis{0} ? format_duration(late) + " late" : "on time";
  }
  const std::string where = run.dispatch != 0 ? " on " + name(run.executor, run.dispatch) : "";
  const std::string attempt = run.attempt > 1 ? fmt::format("attempt {}", run.attempt) : "";
  if (run.shards > 1) {
    const std::string began = fmt::format("ran in {} shards, {}, and", run.shards, lateness);
    if (trigger.outcome == Status::succeeded)
      return fmt::format("{} all succeeded (trigger {})", began, std::to_underlying(trigger.id));
    return fmt::format("{} shard {}{}{} {} (run {})", began, run.shard, attempt.empty() ? "" : ", " + attempt + ",",
                       where, ending(run), id);
  }
  if (run.attempt > 1) return fmt::format("ran {}, and {}{} {} (run {})", lateness, attempt, where, ending(run), id);
  const bool is_sure = run.status != Status::dispatched && run.status != Status::unknown &&
                       (!is_in_doubt(run) || run.acknowledged != kNever);
  return fmt::format("{}{}, {}, and {} (run {})", is_sure ? "ran" : "was dispatched",
                     is_sure ? where : " to" + where.substr(3), lateness, ending(run), id);
}

}  // namespace retick::history
