#include "history/why/wording.h"

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/runs/run_json.h"
#include "history/why/phrases.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr std::string_view kRan = "ran";
constexpr std::string_view kSkipped = "skipped";
constexpr std::string_view kPending = "pending";
constexpr std::string_view kNotDue = "not_due";

std::string_view outcome_of(const TriggerStory& trigger) {
  return EnumNameStatus(trigger.outcome != Status::none ? trigger.outcome : telling_run(trigger).status);
}

class Wording {
 public:
  Wording(const Fate& fate, const Phrases& say)
      : fate_(fate),
        say_(say),
        definition_(fate.setting.definition != nullptr ? *fate.setting.definition : fate.setting.job->definitions[0]),
        spec_(definition_.spec()),
        job_(printable(definition_.name())),
        due_(say.time(fate.due)) {}

  Verdict verdict() const {
    Verdict verdict = without_backfills();
    if (!fate_.backfills.empty()) {
      const TriggerStory& backfill = fate_.backfills.back();
      verdict.message += fmt::format(" In a backfill it {}.", say_.course(backfill));
      if (verdict.reason != kRan && backfill.has_run()) verdict = {outcome_of(backfill), kRan, verdict.message};
    }
    if (fate_.silence && fate_.kind != Kind::server_gone) verdict.message += fmt::format(" The server {}.", silence());
    if (fate_.awaited_backfill) {
      verdict.message +=
          fmt::format(" A backfill from {} is still to run it.", say_.time(fate_.awaited_backfill->time));
    }
    return verdict;
  }

 private:
  Verdict without_backfills() const {
    // clang-format off
    switch (fate_.kind) {
      case Kind::triggered:      return triggered();
      case Kind::skipped:        return {kSkipped, EnumNameReason(fate_.obstacle()), did_not_run() + advice()};
      case Kind::deferred:       return {kPending, EnumNameReason(fate_.obstacle()), deferred()};
      case Kind::held:           return held();
      case Kind::future:         return {kPending, "future", future()};
      case Kind::undecided:      return {kPending, kPending, undecided()};
      case Kind::server_gone:    return {kPending, "server_down", server_gone()};
      case Kind::unaccounted:    return unaccounted();
      case Kind::not_created:    return {kNotDue, "not_created", not_created()};
      case Kind::edited:         return {kNotDue, "edited", edited()};
      case Kind::excluded:       return {kNotDue, "calendar", excluded()};
      case Kind::before_start:   return {kNotDue, "before_start", beyond("starts", spec_.start_ms())};
      case Kind::after_end:      return {kNotDue, "after_end", beyond("ends", spec_.end_ms())};
      case Kind::not_due:        return {kNotDue, kNotDue, not_due()};
      case Kind::parent_failed:  return {kSkipped, "parent_failed", parent_failed()};
      case Kind::parent_not_run: return {kSkipped, "parent_not_run", through_parent("did not run")};
      case Kind::parent_pending: return {kPending, "parent_pending", through_parent("has not run yet")};
      case Kind::other_parents:  return {kNotDue, "other_parents", other_parents()};
    }
    // clang-format on
    break_invariant("a fate has a known kind", __FILE_NAME__, __LINE__);
  }

  Verdict triggered() const {
    const TriggerStory& trigger = *fate_.trigger;
    const RunStory& first = trigger.runs.front();
    if (trigger.has_run()) {
      std::string message = fmt::format("{} {}.", opening(), say_.course(trigger));
      if (trigger.cause == Cause::catch_up && fate_.event) {
        message += fmt::format(" It was a catch-up, late because {}.", say_.obstacle(fate_));
      }
      return {outcome_of(trigger), kRan, message + wait_before_running()};
    }
    const std::string state = first.closing == 0 ? "is still waiting" : "never started";
    return {outcome_of(trigger), first.reason != Reason::none ? EnumNameReason(first.reason) : kPending,
            fmt::format("{} was triggered as run {}, which {} because {}.{}", opening(), std::to_underlying(first.id),
                        state, say_.obstacle(fate_), advice())};
  }

  // The subject of the sentence.
  std::string opening() const {
    const TriggerStory& trigger = *fate_.trigger;
    if (trigger.cause == Cause::manual) {
      return fmt::format("{}, started by {} at {},", job_,
                         trigger.account.empty() ? "hand" : printable(trigger.account), due_);
    }
    if (trigger.cause == Cause::after && fate_.event)
      return fmt::format("{}, set off by {} at {},", job_, ended_parent(), due_);
    return fmt::format("{}, due at {},", job_, due_);
  }

  std::string wait_before_running() const {
    const TriggerStory& trigger = *fate_.trigger;
    const auto wait = std::ranges::find_if(trigger.events, [&](const Kept& kept) {
      return kept.event.kind == event::Kind::waiting && ids_of(kept.event).run == trigger.id;
    });
    if (wait == trigger.events.end()) return {};
    const auto& waiting = wait->body<event::Waiting>();
    return fmt::format(" It had to wait because {}.", explain_reason(waiting.reason(), waiting.blocker()));
  }

  std::string did_not_run() const {
    return fmt::format("{} {} not run at {} because {}.", job_, fate_.is_ahead ? "will" : "did", due_,
                       say_.obstacle(fate_));
  }

  std::string advice() const {
    const Reason reason = fate_.obstacle();
    if (is_misfire(reason)) return misfire_advice();
    return (fate_.outage ? fmt::format(" It was late because {}.", say_.outage(*fate_.outage)) : "") + remedy(reason);
  }

  std::string remedy(Reason reason) const {
    switch (reason) {
      case Reason::no_executor:
        return fmt::format(" To add one: retick executor --group {}", say_.name(spec_.group(), definition_.seq));
      case Reason::overlap:
        return spec_.overlap() == Overlap::skip ? " Set overlap to queue to have such slots wait their turn." : "";
      case Reason::queue_full:
        return fmt::format(" Raise queue_depth (now {}), or give the job a timeout.", spec_.queue_depth());
      case Reason::executors_busy:
        return " Add an executor, or raise the capacity of one.";
      default:
        return {};
    }
  }

  std::string misfire_advice() const {
    switch (spec_.misfire()) {
      case Misfire::skip:
        return " Its misfire policy is skip; set it to once or all to catch up, or backfill this slot.";
      case Misfire::once:
        return " Its misfire policy, once, catches up only the latest missed slot; set it to all, or backfill this "
               "one.";
      default:
        return fmt::format(" Only the latest {} missed slots are caught up; raise misfire_limit, or backfill this one.",
                           spec_.misfire_limit());
    }
  }

  std::string deferred() const {
    return fmt::format("{} has not run its slot at {} yet because {}. It will be caught up in its turn.", job_, due_,
                       say_.obstacle(fate_));
  }

  Verdict held() const {
    const Reason reason = fate_.hold->reason;
    if (reason == Reason::removed) return {kNotDue, EnumNameReason(reason), did_not_run()};
    const std::string message = fate_.event
                                    ? fmt::format("{} did not run after {} at {} because {}.", job_, ended_parent(),
                                                  say_.time(fate_.event->time), say_.obstacle(fate_))
                                    : did_not_run();
    return {kSkipped, EnumNameReason(reason), message + " Resuming never catches up; a backfill does."};
  }

  std::string reopened() const {
    return fate_.event ? " It was skipped once, but the clock has since stepped back to before it." : "";
  }

  std::string future() const {
    return fmt::format("{} is due at {}, which is still to come.{}", job_, due_, reopened());
  }

  std::string undecided() const {
    const std::string jitter = spec_.jitter_ms() != 0 ? fmt::format(" Jitter delays it by up to {}.",
                                                                    format_duration(Millis{spec_.jitter_ms()}))
                                                      : "";
    return fmt::format("{} is due at {} and is about to be triggered.{}{}", job_, due_, jitter, reopened());
  }

  std::string silence() const {
    const bool clean = fate_.silence->event.as<command::Stopped>() != nullptr;
    return fmt::format("has been down since {}, {}", say_.time(fate_.silence->time),
                       clean ? "after a clean stop" : "when its journal ends: it crashed, or cannot write");
  }

  std::string server_gone() const {
    return fmt::format(
        "{} has not run its slot at {} because the server {}. Its misfire policy, {}, decides the slot once the server "
        "is back.",
        job_, due_, silence(), EnumNameMisfire(spec_.misfire()));
  }

  Verdict unaccounted() const {
    if (!fate_.outage) {
      return {kSkipped, "unaccounted",
              fmt::format("{} was due at {}, but the journal records no decision on that slot.", job_, due_)};
    }
    return {kSkipped, "clock_step",
            did_not_run() + " Slots that lie among those already run are not run then; a backfill runs it."};
  }

  std::string_view was() const { return fate_.is_ahead ? "is" : "was"; }
  std::string was_not_due() const { return fmt::format("{} {} not due at {}", job_, was(), due_); }

  std::string not_created() const {
    return fmt::format("{} did not exist at {}: it was created {}.", job_, due_, say_.by_whom(*fate_.event));
  }

  std::string edited() const {
    const JobStory& story = *fate_.setting.job;
    const Seq seq = fate_.event->seq;
    std::string message =
        fmt::format("{} {} no longer due at {}: it was edited {}, and its schedule went from {} to {}.", job_, was(),
                    due_, say_.by_whom(*fate_.event), say_.schedule(story.definition_at(seq - 1)->spec()),
                    say_.schedule(story.definition_at(seq)->spec()));
    if (story.removal) message += fmt::format(" It was then removed {}.", say_.by_whom(*story.removal));
    return message;
  }

  std::string excluded() const {
    return fmt::format("{}: its calendar {}, saved {}, excludes that day.", was_not_due(),
                       printable(view(spec_.calendar())), say_.by_whom(*fate_.event));
  }

  std::string beyond(std::string_view verb, std::int64_t limit_ms) const {
    return fmt::format("{}: its schedule {} at {}.", was_not_due(), verb, say_.time(instant(limit_ms)));
  }

  std::string not_due() const {
    const std::string message = was_not_due();
    if (spec_.schedule() == ScheduleKind::none) {
      if (view(spec_.after()).empty()) return message + ": it has no schedule, and runs only when asked to.";
      return fmt::format("{}: it runs after {}, and no parent was due or ended then.", message,
                         say_.names(view(spec_.after()), definition_.seq));
    }
    std::string nearest;
    if (fate_.previous != kNever && fate_.next != kNever) {
      nearest = fmt::format(" The nearest slots are {} and {}.", say_.time(fate_.previous), say_.time(fate_.next));
    } else if (const Instant only = std::min(fate_.previous, fate_.next); only != kNever) {
      nearest = fmt::format(" The nearest slot is {}.", say_.time(only));
    }
    return fmt::format("{}: its schedule {} {}.{}", message, was(), say_.schedule(spec_), nearest);
  }

  std::string ended_parent() const {
    return say_.name(fate_.event->body<event::ParentEnded>().parent(), fate_.event->seq);
  }

  std::string parent_failed() const {
    return fmt::format("{} did not run because its parent {} ended as {} at {}. {} {}.", job_, ended_parent(),
                       outcome_of(*fate_.parent->trigger), say_.time(fate_.event->time),
                       Wording(*fate_.parent, say_).opening(), say_.course(*fate_.parent->trigger));
  }

  std::string through_parent(std::string_view what) const {
    const Wording parent(*fate_.parent, say_);
    return fmt::format("{} {}, as it runs after {}. {}", job_, what, parent.job_, parent.verdict().message);
  }

  std::string other_parents() const {
    return fmt::format("{} did not run when {} succeeded at {}: it runs after all its parents, and still awaited {}.",
                       job_, ended_parent(), say_.time(fate_.event->time),
                       say_.names(fate_.awaited_parents, fate_.event->seq));
  }

  const Fate& fate_;
  const Phrases& say_;
  const Definition& definition_;
  const JobSpec& spec_;
  std::string job_;
  std::string due_;
};

}  // namespace

Verdict put_into_words(const Fate& fate, Catalog& catalog, const std::function<std::string(Instant)>& show_time) {
  const Phrases say{catalog, show_time};
  return Wording(fate, say).verdict();
}

}  // namespace retick::history
