#include "history/why/wording.h"

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/runs/run_json.h"
#include "history/why/advice.h"
#include "history/why/causes.h"
#include "history/why/phrases.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

std::string pruned_message(std::string_view job, std::string_view time, std::string_view kept_since) {
  return fmt::format("What {} did at {} is no longer kept: the history begins at {}.", job, time, kept_since);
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
    Reason obstacle = fate_.kind == Kind::held ? fate_.hold->reason : fate_.obstacle();
    if (fate_.kind == Kind::unaccounted && fate_.outage) obstacle = Reason::clock_step;
    Verdict verdict = codes_of(fate_.kind, obstacle, fate_.trigger ? &*fate_.trigger : nullptr);
    std::string message = what_happened();
    std::string advice = advise(fate_, say_);
    if (!fate_.backfills.empty()) {
      const TriggerStory& backfill = fate_.backfills.back();
      message += fmt::format(" In a backfill it {}.", say_.course(backfill));
      if (verdict.reason != "ran" && backfill.has_run()) {
        verdict = codes_of(Kind::triggered, Reason::none, &backfill);
        advice = advise_on_runs(backfill, fate_.setting, say_);
      }
    }
    if (fate_.silence && fate_.kind != Kind::server_gone && fate_.kind != Kind::after_copy) {
      message += fmt::format(" The server {}.", silence());
    }
    if (fate_.awaited_backfill) {
      message += fmt::format(" A backfill from {} is still to run it.", say_.time(fate_.awaited_backfill->time));
    }
    return {verdict.outcome, verdict.reason, std::move(message), std::move(advice)};
  }

 private:
  std::string what_happened() const {
    // clang-format off
    switch (fate_.kind) {
      case Kind::triggered:      return triggered();
      case Kind::skipped:        return did_not_run() + lateness();
      case Kind::deferred:       return deferred();
      case Kind::held:           return held();
      case Kind::future:         return future();
      case Kind::undecided:      return undecided();
      case Kind::server_gone:    return server_gone();
      case Kind::unaccounted:    return unaccounted();
      case Kind::pruned:         return pruned();
      case Kind::after_copy:     return after_copy();
      case Kind::not_created:    return not_created();
      case Kind::edited:         return edited() + nearest();
      case Kind::zone_updated:   return zone_updated() + nearest();
      case Kind::offset_changed: return offset_changed() + nearest();
      case Kind::clock_moved:    return clock_moved() + nearest();
      case Kind::excluded:       return excluded() + nearest();
      case Kind::before_start:   return beyond("starts", spec_.start_ms()) + nearest();
      case Kind::after_end:      return beyond("ends", spec_.end_ms()) + nearest();
      case Kind::not_due:        return not_due() + nearest();
      case Kind::parent_failed:  return parent_failed();
      case Kind::parent_not_run: return through_parent("did not run");
      case Kind::parent_pending: return through_parent("has not run yet");
      case Kind::other_parents:  return other_parents();
    }
    // clang-format on
    break_invariant("a fate has a known kind", __FILE_NAME__, __LINE__);
  }

  std::string triggered() const {
    const TriggerStory& trigger = *fate_.trigger;
    const RunStory& first = trigger.runs.front();
    if (!trigger.has_run()) {
      return fmt::format("{} was triggered as run {}, which {} because {}.{}{}", opening(),
                         std::to_underlying(first.id), first.closing == 0 ? "is still waiting" : "never started",
                         say_.obstacle(fate_), lateness(), likewise());
    }
    std::string message = fmt::format("{} {}.", opening(), say_.course(trigger));
    if (trigger.cause == Cause::catch_up && fate_.recorded != Reason::none) {
      message += fmt::format(" It was a catch-up, late because {}.", say_.obstacle(fate_));
    }
    const std::optional<Delay> delay = longest_delay(trigger);
    if (delay) message += longest_stage(*delay);
    if (fate_.recorded == Reason::none) message += lateness();
    const bool wait_mattered =
        !delay || delay->stage == Delay::Stage::queue || first.dispatched - first.opened >= kNotableDelay;
    if (const std::optional<event::Waiting>& wait = first.first_wait; wait && first.id == trigger.id && wait_mattered) {
      message += fmt::format(" It had to wait because {}.", explain_reason(wait->reason(), wait->blocker()));
    }
    return message + likewise();
  }

  std::string longest_stage(const Delay& delay) const {
    const std::string length = format_duration(delay.length());
    if (delay.stage == Delay::Stage::journal) {
      return fmt::format(" It took {} to be written to the journal and sent.", length);
    }
    if (delay.stage == Delay::Stage::queue) {
      return fate_.trigger->runs.front().first_wait ? "" : fmt::format(" It spent {} in the queue.", length);
    }
    return fmt::format(" It took {} to be triggered{}.", length, fate_.outage ? "" : unrecorded_cause(delay));
  }

  // The journal has no Gap for a stall that is too short to make a slot misfire.
  std::string unrecorded_cause(const Delay& delay) const {
    const Millis jitter{spec_.jitter_ms()};
    if (delay.length() < jitter + kNotableDelay) {
      return jitter > Millis{0} ? fmt::format(", with a jitter of up to {}", format_duration(jitter)) : "";
    }
    return fmt::format(": the server was stalled or busy until {}", say_.time(delay.to));
  }

  std::string likewise() const {
    if (fate_.count == 1) return {};
    return fmt::format(" That is the first of {} with this outcome, up to {}.", fate_.count, say_.time(fate_.last));
  }

  // "its slot at ...", "its 3 slots from ... to ..."
  std::string slots() const {
    if (fate_.count == 1) return "its slot at " + due_;
    return fmt::format("its {} slots from {} to {}", fate_.count, due_, say_.time(fate_.last));
  }

  // The subject of the sentence.
  std::string opening() const {
    const TriggerStory& trigger = *fate_.trigger;
    if (trigger.cause == Cause::manual) {
      return fmt::format("{}, started by {} at {},", job_,
                         trigger.account.empty() ? "hand" : printable(trigger.account), due_);
    }
    if (trigger.cause == Cause::after) {
      return fmt::format("{}, set off by {} at {},", job_, fate_.event ? ended_parent() : "a parent", due_);
    }
    return fmt::format("{}, {} at {},", job_, trigger.cause == Cause::backfill ? "backfilled for its slot" : "due",
                       due_);
  }

  std::string did_not_run() const {
    std::string_view verb = fate_.is_ahead ? "will not run" : "did not run";
    if (fate_.obstacle() == Reason::restored) verb = "may or may not have run";
    return fmt::format("{} {} {} because {}.", job_, verb, fate_.count == 1 ? "at " + due_ : slots(),
                       say_.obstacle(fate_));
  }

  std::string lateness() const {
    if (!fate_.outage || is_misfire(fate_.obstacle())) return {};
    return fmt::format(" It was late because {}.", say_.outage(*fate_.outage));
  }

  std::string deferred() const {
    return fmt::format("{} has not run {} yet because {}. {} will be caught up in {} turn.", job_, slots(),
                       say_.obstacle(fate_), fate_.count == 1 ? "It" : "They", fate_.count == 1 ? "its" : "their");
  }

  std::string held() const {
    if (!fate_.event) return did_not_run();
    return fmt::format("{} did not run after {} at {} because {}.{}", job_, ended_parent(),
                       say_.time(fate_.event->time), say_.obstacle(fate_), likewise());
  }

  std::string reopened() const {
    return fate_.event ? " It was skipped once, but the clock has since stepped back to before it." : "";
  }

  std::string future() const {
    if (fate_.count > 1) return fmt::format("{} has {} still to come.", job_, slots());
    return fmt::format("{} is due at {}, which is still to come.{}", job_, due_, reopened());
  }

  std::string undecided() const {
    const std::string jitter = spec_.jitter_ms() != 0 ? fmt::format(" Jitter delays it by up to {}.",
                                                                    format_duration(Millis{spec_.jitter_ms()}))
                                                      : "";
    return fmt::format("{} is due at {} and is about to be triggered.{}{}{}", job_, due_, jitter, reopened(),
                       likewise());
  }

  std::string silence() const {
    const bool clean = fate_.silence->event.as<command::Stopped>() != nullptr;
    return fmt::format("has been down since {}, {}", say_.time(fate_.silence->time),
                       clean ? "after a clean stop" : "when its journal ends: it crashed, or cannot write");
  }

  std::string server_gone() const {
    return fmt::format("{} has not run {} because the server {}.", job_, slots(), silence());
  }

  std::string unaccounted() const {
    if (fate_.outage) return did_not_run() + " Slots that lie among those already run are not run then.";
    return fmt::format("{} was due, but the journal records no decision on {}.", job_, slots());
  }

  std::string pruned() const { return pruned_message(job_, due_, say_.time(say_.catalog.base().state.now())); }

  std::string after_copy() const {
    return fmt::format("What {} did {} is not in this copy of the history, which ends at {}.", job_,
                       fate_.count == 1 ? "at " + due_ : "in " + slots(), say_.time(fate_.silence->time));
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
    return fmt::format("{}: its schedule {} {}.", message, was(), say_.schedule(spec_));
  }

  std::string nearest() const {
    if (fate_.previous != kNever && fate_.next != kNever) {
      return fmt::format(" The nearest slots are {} and {}.", say_.time(fate_.previous), say_.time(fate_.next));
    }
    const Instant only = std::min(fate_.previous, fate_.next);
    return only != kNever ? fmt::format(" The nearest slot is {}.", say_.time(only)) : "";
  }

  std::string zone_updated() const {
    return fmt::format("{}: the rules of its zone {} were updated from the host's {}, which moved that slot.",
                       was_not_due(), printable(view(spec_.zone())), say_.when(*fate_.event));
  }

  std::string offset_changed() const {
    const Zone::Stretch stretch = fate_.setting.timetable->schedule().zone->stretch_at(to_ms(fate_.due) / 1000);
    const std::chrono::seconds shift{stretch.offset_s - stretch.offset_before_s};
    return fmt::format("{}: the clocks in {} went {} by {} at {}, and its slots keep to local time.", was_not_due(),
                       printable(view(spec_.zone())), shift.count() > 0 ? "forward" : "back",
                       format_duration(std::chrono::abs(shift)), say_.time(instant(stretch.first_s * 1000)));
  }

  std::string clock_moved() const {
    return fmt::format("{} {} no longer due at {}: {}, and its delay was counted afresh.", job_, was(), due_,
                       say_.outage({&*fate_.event}));
  }

  std::string ended_parent() const {
    return say_.name(fate_.event->body<event::ParentEnded>().parent(), fate_.event->seq);
  }

  std::string parent_failed() const {
    return fmt::format("{} did not run because its parent {} ended as {} at {}. {} {}.{}", job_, ended_parent(),
                       outcome_of(*fate_.parent->trigger), say_.time(fate_.event->time),
                       Wording(*fate_.parent, say_).opening(), say_.course(*fate_.parent->trigger), likewise());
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

Verdict verdict_on_pruned(std::string_view job, std::string_view time, std::string_view kept_since) {
  Verdict verdict = codes_of(Kind::pruned, Reason::none, nullptr);
  verdict.message = pruned_message(printable(job), time, kept_since);
  verdict.advice = kAdviceOnPruned;
  return verdict;
}

Verdict put_into_words(const Fate& fate, Catalog& catalog, const std::function<std::string(Instant)>& show_time) {
  const Phrases say{catalog, show_time};
  Verdict verdict = Wording(fate, say).verdict();
  for (const Fate* link = &fate; link != nullptr; link = link->parent.get()) {
    if (catalog.sight().has(link->setting.job->id, link->setting.seq)) continue;
    return {verdict.outcome, verdict.reason, "The cause lies with a job in a group that you cannot see."};
  }
  return verdict;
}

}  // namespace retick::history
