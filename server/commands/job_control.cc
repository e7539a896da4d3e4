#include "server/commands/job_control.h"

#include "base/time_text.h"
#include "engine/limits.h"
#include "schemas/flat.h"
#include "server/accounts/job_rights.h"
#include "server/commands/http_call.h"
#include "server/commands/limits.h"
#include "server/commands/values.h"
#include "server/xxl/import/decided.h"

namespace retick {
namespace {

Admitted<> check_can_backfill(const Job& job) {
  const ScheduleKind kind = job.spec().schedule();
  if (kind != ScheduleKind::cron && kind != ScheduleKind::every) {
    return conflict("", "job {} has no past slots: only a job with cron or every can be backfilled", quote(job.name()));
  }
  if (job.extras().backlog.size() >= kBacklogRangesMax) {
    return conflict("", "job {} has {} ranges of slots waiting already; try again when one is done", quote(job.name()),
                    kBacklogRangesMax);
  }
  return {};
}

bool is_being_killed(const State& state, RunId id) {
  const auto stopping = [&](RunId run) { return state.runs[run].stop == Reason::killed; };
  const Trigger* trigger = state.triggers.find(id);
  return trigger != nullptr ? std::ranges::all_of(trigger->runs, stopping) : stopping(id);
}

// Whoever pauses or resumes an imported job has decided for it, and the import's release must leave it alone.
void take_off_hold(Admission& admission, const Job& job, bool paused) {
  JobSpecT spec;
  job.spec().UnPackTo(&spec);
  spec.awaits_release = false;
  const Bytes packed = pack(spec);
  admission.submit(
      [&](auto& builder) { return command::CreateSaveJob(builder, job.id, embed(builder, packed.view()), paused); },
      Text(job.action));
}

}  // namespace

void pause_job(Admission& admission, const Job& job, bool paused) {
  // Pausing a paused job cancels its backfill, or keeps a later import from starting it.
  const bool matters_again = paused && (!job.extras().backlog.empty() || xxl_import::is_imported(job));
  if (job.spec().awaits_release()) {
    take_off_hold(admission, job, paused);
  } else if (job.paused != paused || matters_again) {
    admission.submit([&](auto& builder) { return command::CreatePauseJob(builder, job.id, paused); });
  } else {
    return;
  }
  xxl_import::note_decision(admission, job);
}

Admitted<> remove_job(Admission& admission, const Job& job) {
  RETICK_TRY(check_may_define(admission, job.spec().group()));
  const State& state = admission.state();
  if (const auto found = state.children.find(job.id); found != state.children.end() && !found->second.empty()) {
    return conflict("", "other jobs ({}) run after {}, such as {}; edit or remove them first", found->second.size(),
                    quote(job.name()), quote(state.jobs[*found->second.begin()].name()));
  }
  admission.submit([&](auto& builder) { return command::CreateRemoveJob(builder, job.id); });
  return {};
}

Admitted<RunId> run_job(Admission& admission, const Job& job, const ManualRun& run) {
  const State& state = admission.state();
  ExecutorId executor{};
  if (run.executor) {
    const auto found = executor_named(state, state.groups[job.spec().group()], *run.executor);
    if (!found) return invalid("executor", "{}", found.error().message);
    executor = (*found)->id;
  }
  Text param;
  if (run.param) {
    RETICK_TRY(check_may_define(admission, job.spec().group()));
    RETICK_TRY(check_argument("param", *run.param));
    if (const HttpCall* http = action_in(job.action).http()) {
      RETICK_TRY(check_sends_param(view(http->method()), view(http->body()), *run.param));
    }
    ActionT action;
    action.param = *run.param;
    param = Text::seal(pack(action).view());
  }
  const RunId id = next_id(state.last_run);
  admission.submit([&](auto& builder) { return command::CreateRunJob(builder, job.id, executor); }, param);
  return id;
}

Admitted<std::uint64_t> backfill_job(Admission& admission, const Job& job, std::string_view from, std::string_view to) {
  RETICK_TRY(check_can_backfill(job));
  const Instant now = admission.now();
  RETICK_LET(first, read_instant("from", from, view(job.spec().zone()), now));
  RETICK_LET(last, read_instant("to", to, view(job.spec().zone()), now));
  if (last > now) return invalid("to", "{} is in the future; a backfill covers only the past", format_instant(last));
  if (first > last) return invalid("from", "{} is after to, {}", format_instant(first), format_instant(last));

  const std::uint64_t slots = admission.state().schedule_of(job).count(first, last);
  if (slots == 0) {
    return invalid("from", "the job has no slot from {} to {}", format_instant(first), format_instant(last));
  }
  if (slots > kBackfillSlotsMax) {
    return invalid("from", "the range has {} slots, and the limit is {}", slots, kBackfillSlotsMax);
  }
  admission.submit([&](auto& builder) { return command::CreateBackfill(builder, job.id, to_ms(first), to_ms(last)); });
  return slots;
}

Admitted<std::string> kill_run(Admission& admission, RunId id) {
  const State& state = admission.state();
  const Run* run = state.runs.find(id);
  const Trigger* trigger = state.triggers.find(id);
  if (run == nullptr && trigger == nullptr) {
    if (id == RunId::none || id > state.last_run) return not_found("there is no run {}", std::to_underlying(id));
    return conflict("", "run {} has ended already", std::to_underlying(id));
  }
  const JobId job = run != nullptr ? run->job : trigger->job;
  std::string name(state.jobs[job].name());
  if (!is_being_killed(state, id)) {
    admission.submit([&](auto& builder) { return command::CreateKillRun(builder, id, job); });
  }
  return name;
}

}  // namespace retick
