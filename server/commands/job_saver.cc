#include "server/commands/job_saver.h"

#include <tuple>

#include "base/time_text.h"
#include "server/accounts/job_rights.h"
#include "server/commands/zones.h"

namespace retick {
namespace {

// How long a request may wait for the loop, and what was worked out ahead still hold.
constexpr Millis kWorkAheadLasts = std::chrono::minutes{1};

void set_anchor(JobDraft& draft, const JobSpecT* before, Instant now) {
  JobSpecT& spec = draft.spec;
  if (spec.schedule != ScheduleKind::every) return;
  if (draft.start_given || spec.start_ms != 0) {
    spec.anchor_ms = spec.start_ms;
  } else if (before != nullptr && before->schedule == spec.schedule && before->period_ms == spec.period_ms &&
             before->start_ms == spec.start_ms) {
    spec.anchor_ms = before->anchor_ms;
  } else {
    spec.anchor_ms = to_ms(Instant{std::chrono::floor<std::chrono::seconds>(now)});
  }
}

auto timing(const JobSpecT& spec) {
  return std::tie(spec.schedule, spec.cron, spec.period_ms, spec.anchor_ms, spec.start_ms, spec.end_ms, spec.calendar);
}

Admitted<> check_can_run(const Group& group, const ActionT& action) {
  if (group.xxl && action.kind == ActionKind::http) {
    return invalid("http", "the XXL-JOB executors of group {} cannot make it; use a group of retick's own",
                   quote(group.name));
  }
  const bool is_glue_only = action.language == Language::groovy || action.language == Language::python2;
  if (!group.xxl && action.kind == ActionKind::script && is_glue_only) {
    return invalid("language", "only XXL-JOB executors run {}, and group {} is not theirs",
                   EnumNameLanguage(action.language), quote(group.name));
  }
  return {};
}

// A parent that the job has already may stay, unless the job moves: then other people would see its results.
Admitted<> check_rights(const Admission& admission, const JobDraft& draft, GroupId group, const JobSpecT* before) {
  RETICK_TRY(check_may_define(admission, group));
  if (before != nullptr) RETICK_TRY(check_may_define(admission, before->group));
  for (const std::string& name : draft.after) {
    const Job* parent = admission.state().find_job(name);
    const bool stays = parent != nullptr && before != nullptr && before->group == group &&
                       std::ranges::find(before->after, parent->id) != before->after.end();
    if (!stays) RETICK_TRY(check_may_follow(admission, name));
  }
  return {};
}

Schedule schedule_of(const JobDraft& draft, const Zone* zone, const Calendar* calendar) {
  const JobSpecT& spec = draft.spec;
  return {.kind = spec.schedule,
          .cron = draft.cron.get(),
          .period = Millis{spec.period_ms},
          .anchor = instant(spec.anchor_ms),
          .start = instant(spec.start_ms),
          .end = instant(spec.end_ms),
          .zone = zone,
          .calendar = calendar};
}

Admitted<> check_fires(Schedule schedule, Instant now) {
  if (schedule.next(now) != kNever) return {};

  if (schedule.kind == ScheduleKind::at && schedule.anchor <= now) {
    return invalid("at", "{} is not in the future; it is now {}", format_instant(schedule.anchor), format_instant(now));
  }
  // Blames the first bound without which the job would run.
  schedule.end = kNever;
  if (const Instant next = schedule.next(now); next != kNever) {
    return invalid("end", "the job would never run: its first slot, {}, is after its end", format_instant(next));
  }
  schedule.calendar = nullptr;
  if (schedule.next(now) != kNever) return invalid("calendar", "the job would never run: all its days are excluded");
  schedule.start = {};
  if (schedule.next(now) != kNever) return invalid("start", "the job would never run: it has no slot after its start");
  return invalid(EnumNameScheduleKind(schedule.kind), "the job would never run: it has no slot from now to 2199");
}

Admitted<const Zone*> host_zone(ByName<Zone>& loaded, const std::string& name) {
  if (const auto found = loaded.find(name); found != loaded.end()) return &found->second;
  RETICK_LET(changes, as_field("zone", load_host_zone(name)));
  return &loaded.emplace(name, Zone(std::move(changes))).first->second;
}

}  // namespace

// The journal's table of a zone that this host has is the host's own: the start has seen to that.
void work_ahead(std::span<NewJob> jobs, const ByName<GroupId>& groups, Instant now) {
  ByName<Zone> zones;
  const Instant until = now + kWorkAheadLasts;
  for (NewJob& job : jobs) {
    JobDraft& draft = job.draft;
    const auto group = groups.find(draft.group);
    if (group == groups.end() || !draft.spec.calendar.empty()) continue;
    const auto zone = host_zone(zones, draft.spec.zone);
    if (!zone) return;  // The request will probably be refused, and each miss searches for a name that is near.
    draft.spec.group = group->second;
    set_anchor(draft, nullptr, now);
    if (draft.spec.schedule != ScheduleKind::none && schedule_of(draft, *zone, nullptr).next(until) == kNever) continue;
    job.ready_until = until;
    if (draft.after.empty()) job.spec = pack(draft.spec);
  }
}

Admitted<> JobSaver::check(JobDraft& draft, const JobSpecT* before) {
  RETICK_LET(tables, check_place(draft, before));
  return check_timing(draft, before, tables);
}

Admitted<> JobSaver::check(NewJob& job) {
  const GroupId expected = job.draft.spec.group;
  RETICK_LET(tables, check_place(job.draft, nullptr));
  if (admission_.now() <= job.ready_until && job.draft.spec.group == expected) return {};
  job.spec = {};
  return check_timing(job.draft, nullptr, tables);
}

Admitted<JobSaver::Tables> JobSaver::check_place(JobDraft& draft, const JobSpecT* before) {
  const State& state = admission_.state();
  JobSpecT& spec = draft.spec;
  if ((before == nullptr || before->name != spec.name) && state.find_job(spec.name) != nullptr) {
    return conflict("name", "a job named {} exists already", quote(spec.name));
  }
  const Group* group = state.find_group(draft.group);
  if (group == nullptr) {
    return invalid("group", "there is no group named {0}; add it with: retick group add {0}", quote(draft.group));
  }
  RETICK_TRY(check_rights(admission_, draft, group->id, before));
  spec.group = group->id;
  RETICK_TRY(check_can_run(*group, draft.action));

  const Calendar* calendar = nullptr;
  if (!spec.calendar.empty()) {
    const auto found = calendar_named(state, spec.calendar);
    if (!found) return invalid("calendar", "{}", found.error().message);
    calendar = found->get();
  }
  RETICK_LET(zone, zone_named(spec.zone));
  return Tables{zone, calendar};
}

Admitted<> JobSaver::check_timing(JobDraft& draft, const JobSpecT* before, Tables tables) const {
  const JobSpecT& spec = draft.spec;
  set_anchor(draft, before, admission_.now());
  // A job whose last slot has passed can still be edited in other ways.
  if (spec.schedule == ScheduleKind::none || (before != nullptr && timing(*before) == timing(spec))) return {};
  // XXL-JOB's users give a stopped job a time that never comes, to say that it runs only by hand.
  if (draft.paused && admission_.state().groups[spec.group].xxl) return {};
  return check_fires(schedule_of(draft, tables.zone, tables.calendar), admission_.now());
}

Admitted<const Zone*> JobSaver::zone_named(const std::string& name) {
  const auto& stored = admission_.state().zones;
  if (const auto found = stored.find(name); found != stored.end()) return found->second.get();
  return host_zone(new_zones_, name);
}

Bytes JobSaver::pack_spec(JobDraft& draft) const {
  draft.spec.after.clear();
  for (const std::string& parent : draft.after) draft.spec.after.push_back(admission_.state().job_names.at(parent));
  return pack(draft.spec);
}

void JobSaver::submit(JobId id, const Bytes& spec, bool paused, const Text& action, bool new_script) {
  for (const auto& [name, zone] : new_zones_) submit_zone(admission_, name, zone.changes());
  new_zones_.clear();
  admission_.submit(
      [&](auto& builder) {
        return command::CreateSaveJob(builder, id, embed(builder, spec.view()), paused, new_script);
      },
      action);
}

void JobSaver::save(JobId id, JobDraft& draft, const Text& action, bool new_script) {
  submit(id, pack_spec(draft), draft.paused, action, new_script);
}

void JobSaver::save(NewJob& job) {
  if (job.spec.empty()) job.spec = pack_spec(job.draft);
  submit(job.id, job.spec, job.draft.paused, job.action, job.draft.action.kind == ActionKind::script);
}

}  // namespace retick
