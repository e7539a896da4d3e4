#include "history/base.h"

#include "base/time_text.h"
#include "history/recovery.h"

namespace retick::history {
namespace {

class StandIns {
 public:
  StandIns(const Base& base, Traits kinds, const Visitor& each)
      : base_(base), state_(base.state), kinds_(kinds), each_(each) {}

  bool wants_more() const { return more_; }

  void of_server() {
    give(state_.clock);
    const LastGap& gap = state_.gap;
    if (gap.reason != Reason::none) give(event::Gap(to_ms(gap.from), to_ms(gap.to), gap.reason));
    if (state_.held) give_command<command::Restored>([](auto& b) { return command::CreateRestored(b); });
  }

  void of_zone(const std::string& name, const Zone& zone) {
    give_command<command::SetZone>([&](auto& b) {
      std::vector<command::Offset> offsets;
      for (const OffsetChange& change : zone.changes()) offsets.emplace_back(change.at_s, change.offset_s);
      return command::CreateSetZoneDirect(b, name.c_str(), &offsets);
    });
  }

  void of_calendar(const std::string& name, const Calendar& calendar) {
    give_command<command::SetCalendar>([&](auto& b) {
      return command::CreateSetCalendarDirect(b, name.c_str(), &calendar.excluded, &calendar.extra);
    });
  }

  void of_group(const Group& group) {
    give_command<command::AddGroup>(
        [&](auto& b) { return command::CreateAddGroupDirect(b, group.id, group.name.c_str()); });
    if (group.xxl) {
      give_command<command::SetXxlGroup>([&](auto& b) {
        return command::CreateSetXxlGroupDirect(b, group.id, group.xxl->number, group.xxl->app.c_str());
      });
    }
    if (!group.paused) return;
    give_command<command::PauseGroup>([&](auto& b) { return command::CreatePauseGroup(b, group.id, true); });
  }

  void of_executor(const Executor& executor) {
    const ExecutorId id = executor.id;
    give_command<command::Register>(
        [&](auto& b) { return command::CreateRegisterDirect(b, id, executor.group, executor.name.c_str()); });
    if (executor.leaving) give_command<command::Leave>([&](auto& b) { return command::CreateLeave(b, id); });
    if (executor.presence != event::Presence::connected) {
      give_command<command::Disconnect>(
          [&](auto& b) { return command::CreateDisconnectDirect(b, id, executor.trouble.c_str()); });
    }
    if (!executor.drained) return;
    give_command<command::DrainExecutor>([&](auto& b) { return command::CreateDrainExecutor(b, id, true); });
  }

  void of_job(const Job& job) {
    give_command<command::SaveJob>(
        [&](auto& b) { return command::CreateSaveJob(b, job.id, embed(b, job.spec_bytes.view()), job.paused); },
        job.action.view());
    if (job.removed) give_command<command::RemoveJob>([&](auto& b) { return command::CreateRemoveJob(b, job.id); });
    const std::int64_t next = to_ms(job.next_due);
    for (const RunId id : job.triggers) {
      const Trigger& trigger = state_.triggers[id];
      give(event::Triggered(id, to_ms(trigger.due), next, job.id, trigger.cause));
    }
    for (const auto& [slots, cause] : job.extras().backlog) {
      const Reason why = cause == Cause::catch_up ? state_.gap.reason : Reason::none;
      give(event::Deferred(to_ms(slots.first), to_ms(slots.last),
                           state_.schedule_of(job).count(slots.first, slots.last), next, job.id, why, cause));
    }
    give(event::Planned(next, job.id, Reason::none));
  }

 private:
  void give_event(const Event& event) { more_ = each_({base_.seq(), state_.now(), event, true}); }

  template <typename Struct>
  void give(const Struct& body) {
    if (more_ && (kinds_ & kTraits<Struct>) != 0) give_event(Event::of(body));
  }

  template <typename Body>
  void give_command(auto build, TextView text = {}) {
    if (more_ && (kinds_ & kTraits<Body>) != 0) give_event(Event::of(make_command("", build), text));
  }

  const Base& base_;
  const State& state_;
  Traits kinds_;
  const Visitor& each_;
  bool more_ = true;
};

constexpr Traits kJobStandIns = kJobChanges | kTraits<event::Triggered, event::Deferred, event::Planned>;

}  // namespace

bool Base::visit(Traits kinds, JobId job, std::string_view name, const Visitor& each) const {
  if (!exists()) return true;
  StandIns stand_ins(*this, kinds, each);
  if (job != JobId::none) {
    if (const Job* found = state.jobs.find(job)) stand_ins.of_job(*found);
    return stand_ins.wants_more();
  }
  const auto is_wanted = [&](std::string_view its_name) { return name.empty() || its_name == name; };
  stand_ins.of_server();
  for (const auto& [its_name, zone] : state.zones) {
    if (is_wanted(its_name)) stand_ins.of_zone(its_name, *zone);
  }
  for (const auto& [its_name, calendar] : state.calendars) {
    if (is_wanted(its_name)) stand_ins.of_calendar(its_name, *calendar);
  }
  state.groups.for_each([&](const Group& group) { stand_ins.of_group(group); });
  state.executors.for_each([&](const Executor& executor) { stand_ins.of_executor(executor); });
  if ((kinds & kJobStandIns) != 0) {
    state.jobs.for_each([&](const Job& one) {
      if (is_wanted(one.name())) stand_ins.of_job(one);
    });
  }
  return stand_ins.wants_more();
}

QueryFailed Base::not_kept(std::string_view what) const {
  return {{.kind = QueryError::Kind::not_kept,
           .message = fmt::format("{} is no longer kept: this history begins after event {}, at {}; give --data an "
                                  "archive or a backup from before then",
                                  what, seq(), format_instant(state.now()))}};
}

Result<std::shared_ptr<const Base>> current_base(const Journal& journal, std::shared_ptr<const Base> known) {
  RETICK_LET(start, journal.start());
  if (known != nullptr && known->head == start.head) return known;
  RETICK_LET(recovered, recover_base(journal));
  return std::make_shared<const Base>(recovered.head, std::move(recovered.state));
}

}  // namespace retick::history
