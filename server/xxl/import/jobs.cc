#include <algorithm>
#include <span>

#include "schemas/flat.h"
#include "server/commands/job_control.h"
#include "server/commands/job_definitions.h"
#include "server/commands/limits.h"
#include "server/xxl/import/import.h"
#include "server/xxl/jobs/job.h"

namespace retick::xxl_import {
namespace {

// A job that is made here, or cannot keep its id, gets one this far past the old centre's last, which may still be
// making jobs.
constexpr std::uint64_t kIdHeadroom = 1'000;

// Of all but the name, parents, state and phase, which each have a rule of their own.
Digest job_digest(const JobDraft& draft) {
  JobSpecT spec = draft.spec;
  spec.name.clear();
  spec.group = {};
  spec.after.clear();
  spec.after_mode = {};
  spec.awaits_release = false;
  if (spec.schedule == ScheduleKind::every) spec.start_ms = spec.anchor_ms = 0;
  return digest_of({draft.group, as_chars(pack(spec).view()), as_chars(pack(draft.action).view())});
}

// A fixed rate starts at the old centre's next time, unless it has that phase already or keeps its own time by now.
void set_phase(JobSpecT& spec, const Job* job, std::int64_t next_ms) {
  if (spec.schedule != ScheduleKind::every) return;
  spec.start_ms = next_ms;
  if (job == nullptr || job->spec().schedule() != spec.schedule || job->spec().period_ms() != spec.period_ms) return;
  if (!job->paused || next_ms == 0 || (next_ms - job->spec().anchor_ms()) % spec.period_ms == 0) {
    spec.start_ms = job->spec().start_ms();
  }
}

void swap_script(ActionT& action, Script& script) {
  std::swap(action.source, script.source);
  std::swap(action.language, script.language);
  std::swap(action.remark, script.remark);
  std::swap(action.script_stamp_ms, script.stamp_ms);
}

// Calls `save` with each version after `record.script_row` in the draft, and then with the draft as it is. They differ
// only in their scripts, which have been checked, so only the first call can fail.
Admitted<> save_versions(JobRow& row, JobRecord& record, auto save) {
  ActionT& action = row.draft->action;
  std::vector<Script>& history = row.history;
  std::erase_if(history, [&](const Script& script) { return script.row <= record.script_row; });
  if (!history.empty()) record.script_row = history.back().row;
  while (!history.empty() && history.back().source == action.source) history.pop_back();
  for (Script& script : history) {
    swap_script(action, script);
    const Admitted<> saved = save();
    swap_script(action, script);
    RETICK_TRY(saved);
  }
  return save();
}

// Makes the job if there is none yet.
Admitted<> save_as(Admission& admission, JobId id, JobDraft& draft) {
  if (const Job* made = admission.state().jobs.find(id)) return save_edit(admission, *made, draft);
  NewJob job{.action = Text::seal(pack(draft.action).view()), .id = id};
  std::swap(job.draft, draft);
  const auto created = create_jobs(admission, std::span(&job, 1));
  std::swap(job.draft, draft);
  return created ? Admitted<>() : invalid(created.error().field, "{}", created.error().message);
}

bool has_slots(const JobRow& row) { return row.running && row.draft->spec.schedule != ScheduleKind::none; }

}  // namespace

// A new job takes the id after the highest that was ever saved, so a job that is removed at once moves that point.
Admitted<> Import::reserve_ids(Stage& stage) {
  const State& state = stage.state();
  const JobId last_before = state.last_job;
  if (last_before >= JobId{terms_.last_job} || terms_.last_job + kIdHeadroom >= kJobIdMax) return {};
  const auto id = static_cast<JobId>(terms_.last_job + kIdHeadroom);
  const std::string name = free_job_name(fmt::format("ids-below-{}-are-kept-for-imports", std::to_underlying(id)), id,
                                         [&](std::string_view taken) { return state.find_job(taken) != nullptr; });
  JobSettings settings;
  settings.push_back(job_setting("name", name));
  settings.push_back(job_setting("handler", std::string("none")));
  RETICK_LET(marker, prepare_job(std::move(settings), stage.admission.now()));
  marker.id = id;
  RETICK_TRY(create_jobs(stage.admission, std::span(&marker, 1)));
  ledger_.use(stage.admission, id, last_before);
  return remove_job(stage.admission, state.jobs[id]);
}

Admitted<> Import::create_job(Stage& stage, JobRow& row) {
  const State& state = stage.state();
  const JobId last_before = state.last_job;
  JobId id{row.subject.id};
  if (!ledger_.is_unused(state, id)) {
    const std::uint64_t spare = std::max<std::uint64_t>(std::to_underlying(last_before), terms_.last_job + kIdHeadroom);
    if (spare >= kJobIdMax) return conflict("", "another job has or had its id, and no higher one is left");
    id = static_cast<JobId>(spare + 1);
  }
  JobDraft& draft = *row.draft;
  draft.spec.name = free_job_name(trimmed_field(draft.action.description), id,
                                  [&](std::string_view name) { return state.find_job(name) != nullptr; });
  draft.spec.awaits_release = has_slots(row);
  set_phase(draft.spec, nullptr, row.next_ms);

  JobRecord record{.job = id, .definition = job_digest(draft), .mark = has_slots(row) ? Mark::given : Mark::never};
  RETICK_TRY(save_versions(row, record, [&] { return save_as(stage.admission, id, draft); }));
  ledger_.use(stage.admission, id, last_before);
  remember(stage, row.subject.id, record);
  return {};
}

Admitted<Import::Merge> Import::update_job(Stage& stage, const Job& job, JobRow& row, Reporter& report) {
  JobRecord record = ledger_.jobs().at(row.subject.id);
  JobDraft here = draft_of(stage.state(), job);
  JobDraft& draft = *row.draft;
  const Digest source = job_digest(draft);
  const Merge merged = merge("definition", job_digest(here), source, record.definition, report);
  if (merged == Merge::keep || merged == Merge::conflict) return merged;

  draft.spec.name = here.spec.name;
  draft.spec.after = here.spec.after;
  draft.spec.after_mode = here.spec.after_mode;
  draft.spec.awaits_release = here.spec.awaits_release;
  draft.after = std::move(here.after);
  draft.paused = here.paused;
  set_phase(draft.spec, &job, row.next_ms);
  if (merged == Merge::same) row.history.clear();

  const Seq before = stage.state().seq;
  record.definition = source;
  RETICK_TRY(save_versions(row, record, [&] { return save_edit(stage.admission, job, draft); }));
  if (stage.state().seq != before) remember(stage, row.subject.id, record);
  return merged;
}

void Import::set_mark(Stage& stage, const Job& job, Mark mark) {
  const std::uint32_t id = action_in(job.action).imported_id();
  JobDraft draft = draft_of(stage.state(), job);
  draft.spec.awaits_release = mark == Mark::given;
  RETICK_CHECK(save_edit(stage.admission, job, draft).has_value());
  JobRecord record = ledger_.jobs().at(id);
  record.mark = mark;
  remember(stage, id, record);
}

// Whoever has paused or resumed the job in retick has decided for it.
void Import::update_mark(Stage& stage, const Job& job, const JobRow& row, Reporter& report) {
  if (!job.paused) {
    if (row.running) {
      report.add(Level::note, "runs_in_both", "it runs in retick, and in the old centre if that is up");
    } else if (job.spec().schedule() != ScheduleKind::none) {
      report.add(Level::warning, "runs_only_here",
                 "it is stopped in the old centre, but active in retick, and an import pauses no job; to stop it here "
                 "too, use `retick job pause`");
    }
    return;
  }
  const Mark mark = ledger_.jobs().at(row.subject.id).mark;
  const bool held = job.spec().awaits_release();
  const bool kept_running = mark != Mark::never && terms_.keep_running;
  if (!held && (mark == Mark::given || ledger_.is_decided(job.id))) {
    if (row.running || kept_running) {
      report.add(Level::note, "pause_kept", "it was paused in retick, and a release leaves it so");
    }
    return;
  }
  // If nothing at all is running, the jobs were stopped for the cut-over, and not each for its own sake.
  const bool was_running = (held && terms_.none_running) || kept_running;
  const bool wanted = (row.running || was_running) && job.spec().schedule() != ScheduleKind::none;
  if (wanted != held) set_mark(stage, job, wanted ? Mark::given : Mark::withdrawn);
  if (wanted && !row.running) {
    report.add(Level::warning, "was_running",
               "it is stopped in the old centre, but was running at an earlier import, so a release starts it; to keep "
               "it stopped, pause it in retick");
  } else if (!row.running && mark != Mark::never) {
    report.add(Level::warning, "stopped_since",
               "it was stopped in the old centre since an earlier import, so a release no longer starts it; if that "
               "was only for the cut-over, import again with --keep-running");
  }
}

Fate Import::carry_job(Stage& stage, JobRow& row, Reporter& report) {
  const State& state = stage.state();
  const Job* job = imported_job(state, row.subject.id);
  if (job == nullptr && ledger_.jobs().contains(row.subject.id) && !may_bring_back(report)) return Fate::unchanged;

  const auto known = groups_.find(row.group);
  if (const Group* group = known != groups_.end() ? state.groups.find(known->second) : nullptr; group == nullptr) {
    row.draft =
        invalid("", "its group, {}, {}", row.group, known != groups_.end() ? "is not in retick" : "does not exist");
  } else if (row.draft) {
    row.draft->group = group->name;
  }

  const Seq before = state.seq;
  Admitted<Merge> merged = Merge::take;
  if (!row.draft) {
    merged = std::unexpected(row.draft.error());
  } else if (job != nullptr) {
    merged = update_job(stage, *job, row, report);
  } else if (const Admitted<> created = create_job(stage, row); !created) {
    merged = std::unexpected(created.error());
  }
  if (job != nullptr) update_mark(stage, *job, row, report);

  if (!merged) {
    return report.fail("refused", in_xxl_words(merged.error()).text() +
                                      (job != nullptr ? " (it stays as it was imported before)" : ""));
  }
  if (const JobId id = ledger_.jobs().at(row.subject.id).job; id != JobId{row.subject.id}) {
    report.add(Level::warning, "new_id",
               fmt::format("its id is now {}, since another job in retick has or had its own; "
                           "change scripts that name it",
                           std::to_underlying(id)));
  }
  if (*merged == Merge::conflict) return Fate::failed;
  if (*merged != Merge::keep) std::ranges::move(row.findings, std::back_inserter(stage.findings));
  if (job == nullptr) return Fate::created;
  return state.seq != before ? Fate::updated : Fate::unchanged;
}

void Import::take(Stage& stage, JobRow& row) {
  Reporter report(stage.findings, row.subject);
  if (row.subject.id == 0 || !children_.emplace(row.subject.id, std::move(row.children)).second) {
    return count(totals_.jobs, report.fail("refused", std::string(kBadId)));
  }
  if (const Admitted<> reserved = reserve_ids(stage); !reserved) {
    report.fail("refused", "its id cannot be kept from jobs that are made in retick: " + reserved.error().text());
  }
  job_fates_[row.subject.id] = carry_job(stage, row, report);
}

}  // namespace retick::xxl_import
