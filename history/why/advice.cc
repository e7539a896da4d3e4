#include "history/why/advice.h"

#include "engine/limits.h"

namespace retick::history {
namespace {

class Adviser {
 public:
  Adviser(const Setting& setting, const Phrases& say)
      : say_(say),
        story_(*setting.job),
        definition_(setting.definition != nullptr ? *setting.definition : story_.definitions.front()),
        spec_(definition_.spec()),
        job_(word(story_.definitions.back().name())) {}

  std::string on(const Fate& fate) const {
    using enum Fate::Kind;
    // clang-format off
    switch (fate.kind) {
      case triggered:      return on_trigger(fate);
      case skipped:        return on_missed(fate);
      case held:           return then(on_hold(*fate.hold), backfill(fate));
      case server_gone:    return fmt::format("Start the server. The job's misfire policy, {}, then decides what is caught up.", EnumNameMisfire(spec_.misfire()));
      case unaccounted:    return then(fate.outage ? "Keep the clock from stepping back." : "Check the journal with retick replay verify, and report this as a bug.", backfill(fate));
      case pruned:         return std::string(kAdviceOnPruned);
      case after_copy:     return "Ask the server, or a later export or backup.";
      case not_created:    return backfill_if_on_schedule(fate);
      case edited:         return to_edit("To have that slot again, change the schedule back");
      case zone_updated:
      case offset_changed: return to_edit("For slots that never move, set the job's zone to UTC");
      case clock_moved:    return "Keep the clock from stepping back, or use every or cron, whose slots do not move.";
      case excluded:       return fmt::format("To run on such a day, take it out of the calendar {}.", word(view(spec_.calendar())));
      case before_start:   return to_edit("To run earlier, change its start");
      case after_end:      return to_edit("To run later, change its end");
      case not_due:        return to_edit("To run at that time, change its schedule");
      case parent_failed:
      case parent_not_run: return then(on(fate.parent), to_run());
      case parent_pending: return on(fate.parent);
      case other_parents:  return to_edit("To run after each parent, set after_mode to any");
      default:             return {};
    }
    // clang-format on
  }

  std::string on_runs(const TriggerStory& trigger) const {
    const RunStory& run = telling_run(trigger);
    const std::string logs = fmt::format("retick logs {}", std::to_underlying(run.id));
    if (run.status == Status::unknown && say_.catalog.is_xxl(spec_.group(), kLastSeq)) {
      return "Its callback or a probe will settle it. Until then, do not run it again unless twice is safe.";
    }
    if (run.reason == Reason::declined) return on_obstacle(run.reason, RunId::none);
    if (is_in_doubt(run)) {
      return run.status == Status::unknown
                 ? "Bring its executor back, which settles it. Until then, do not run it again unless twice is safe."
                 : "Check on its executor whether the work was done. If twice is safe, set retry_lost and retries.";
    }
    if (run.status == Status::failed) {
      return fmt::format("{} To see its output: {}",
                         spec_.retries() == 0 ? "Set retries to have it tried again." : "Its retries did not help.",
                         logs);
    }
    if (run.status == Status::timed_out) return "Raise its timeout, or see where it hung: " + logs;
    if (run.reason == Reason::replaced) return on_obstacle(run.reason, RunId::none);
    const std::optional<event::Waiting>& wait = trigger.runs.front().first_wait;
    if (!wait || wait->reason() == Reason::overlap) return {};
    // Executors take a moment to come back after each start of the server.
    const bool was_brief = run.dispatched != kNever && run.opened != kNever && run.dispatched - run.opened <= kAwayMax;
    return wait->reason() == Reason::no_executor && was_brief ? "" : on_obstacle(wait->reason(), RunId::none);
  }

 private:
  // As one word of a shell command.
  static std::string word(std::string_view name) {
    const auto is_plain = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter >= 0x80 || std::string_view("-_./:@+").contains(char(letter));
    };
    if (std::ranges::all_of(name, is_plain)) return printable(name);
    std::string quoted = "'";
    for (const char letter : printable(name)) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + '\'';
  }

  // A sentence that ends in a command has no full stop, so that the command can be copied.
  static std::string then(const std::string& first, const std::string& second) {
    if (first.empty() || second.empty()) return first + second;
    return first + (first.ends_with('.') ? " " : " ; ") + second;
  }

  std::string on(const std::shared_ptr<const Fate>& parent) const { return Adviser(parent->setting, say_).on(*parent); }

  std::string to_edit(std::string_view aim) const {
    return story_.removal ? "The job has been removed; add it again to have it run."
                          : fmt::format("{}: retick job edit {}", aim, job_);
  }

  std::string to_run() const { return story_.removal ? "" : "To run it now: retick job run " + job_; }

  std::string backfill(const Fate& fate) const {
    const ScheduleKind kind = spec_.schedule();
    if (story_.removal || fate.is_ahead) return {};
    const bool is_slot = !fate.trigger || fate.trigger->cause <= Cause::backfill;
    if (!is_slot || kind == ScheduleKind::delay || kind == ScheduleKind::none) return to_run();
    return fmt::format("To run {} now: retick job backfill {} --from {} --to {}", fate.count > 1 ? "them" : "it", job_,
                       say_.time(fate.due), say_.time(fate.count > 1 ? fate.last : fate.due));
  }

  std::string backfill_if_on_schedule(const Fate& fate) const {
    const Timetable first(say_.catalog, definition_, definition_.seq);
    return first_slot_in(first.schedule(), {fate.due, fate.due}) ? backfill(fate) : to_run();
  }

  std::string on_trigger(const Fate& fate) const {
    const TriggerStory& trigger = *fate.trigger;
    const std::string advice = trigger.has_run()                 ? on_runs(trigger)
                               : trigger.outcome != Status::none ? on_missed(fate)
                                                                 : on_obstacle(fate.obstacle(), fate.blocker);
    return fate.silence ? then("Start the server.", advice) : advice;
  }

  std::string on_missed(const Fate& fate) const {
    if (fate.hold) return then(on_hold(*fate.hold), backfill(fate));
    if (fate.obstacle() == Reason::edited)
      return then("An edit of the schedule drops slots that are still waiting.", to_run());
    return then(on_obstacle(fate.obstacle(), fate.blocker), backfill(fate));
  }

  std::string on_hold(const Hold& hold) const {
    if (hold.reason == Reason::removed || story_.removal) return to_edit("");
    const bool is_restore = hold.reason == Reason::held;
    std::string never = is_restore ? "Releasing never catches up." : "Resuming never catches up.";
    if (hold.release != nullptr) return never;
    if (is_restore) return never + " To let jobs fire again: retick release";
    if (is_import(hold)) return never + " Once the old centre has stopped: retick import release";
    if (hold.reason == Reason::paused) return never + " To resume: retick job resume " + job_;
    return never + " To resume: retick group resume " + group();
  }

  std::string group() const { return word(say_.catalog.names_at(definition_.seq).of(spec_.group())); }

  std::string on_obstacle(Reason reason, RunId blocker) const {
    const std::string kill =
        blocker == RunId::none ? "" : fmt::format("If run {0} hangs: retick kill {0}", std::to_underlying(blocker));
    // clang-format off
    switch (reason) {
      case Reason::restored:        return "Check on the executors whether it ran.";
      case Reason::server_down:     return on_misfire();
      case Reason::server_stalled:  return then("Look for what froze the server, such as swapping or a suspended machine.", on_misfire());
      case Reason::journal_stalled: return then("Check the disk of the data folder.", on_misfire());
      case Reason::journal_failed:  return then("Check the disk of the data folder for errors and free space.", on_misfire());
      case Reason::clock_step:      return then("Have the clock slewed, not stepped.", on_misfire());
      case Reason::overloaded:      return then("Spread the jobs' slots with jitter, or give the server more CPU.", on_misfire());
      case Reason::no_executor:     return (say_.catalog.is_xxl(spec_.group(), kLastSeq) ? "Check the executors' centre address, appname and token, and what is known of them: retick executor list --group " : "To add an executor: retick executor --group ") + group();
      case Reason::declined:        return "Add an executor, or choose a route other than busyover to have the run wait.";
      case Reason::executors_busy:  return "Add an executor, or raise the capacity of one.";
      case Reason::pool_full:       return "Look for an executor that is slow to answer, or raise the server's --fast-pool or --slow-pool.";
      case Reason::replaced:        return "Set overlap to queue to let each run have its turn.";
      case Reason::queue_full:      return fmt::format("Raise queue_depth (now {}), or give the job a timeout.", spec_.queue_depth());
      case Reason::overlap:         return spec_.overlap() == Overlap::skip ? "Set overlap to queue to have such slots wait their turn."
                                                                            : then("Set overlap to allow to have runs go side by side.", kill);
      default:                      return {};
    }
    // clang-format on
  }

  std::string on_misfire() const {
    switch (spec_.misfire()) {
      case Misfire::skip:
        return "Its misfire policy is skip; set it to once or all to catch up.";
      case Misfire::once:
        return "Its misfire policy, once, catches up only the latest missed slot; set it to all to have each.";
      default:
        return fmt::format("Only the latest {} missed slots are caught up; raise misfire_limit.",
                           spec_.misfire_limit());
    }
  }

  const Phrases& say_;
  const JobStory& story_;
  const Definition& definition_;
  const JobSpec& spec_;
  std::string job_;  // Its name today.
};

}  // namespace

std::string advise(const Fate& fate, const Phrases& say) { return Adviser(fate.setting, say).on(fate); }

std::string advise_on_runs(const TriggerStory& trigger, const Setting& setting, const Phrases& say) {
  return Adviser(setting, say).on_runs(trigger);
}

}  // namespace retick::history
