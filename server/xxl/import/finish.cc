// What needs all the jobs to be in: their links, and what has gone from the old centre.
#include <fmt/format.h>

#include <algorithm>

#include "base/clock.h"
#include "schemas/flat.h"
#include "server/commands/job_definitions.h"
#include "server/xxl/import/import.h"
#include "server/xxl/jobs/job.h"

namespace retick::xxl_import {
namespace {

// By time, since the search for a cycle costs as much as the job has descendants.
constexpr Millis kFinishTurnMax{15};

Digest parents_digest(std::vector<std::uint32_t> ids) {
  std::ranges::sort(ids);
  return ids.empty() ? 0 : digest_of({fmt::format("{}", fmt::join(ids, ","))});
}

Subject subject_here(std::uint32_t id, const Job& job) { return {"job", id, std::string(xxl_description_of(job))}; }

void report_dropped(const DroppedLink& link, Reporter& report) {
  using Cause = DroppedLink::Cause;
  if (link.cause == Cause::dangling) {
    report.add(Level::warning, "dangling_child",
               fmt::format("its child {} does not exist, and is dropped", link.child));
  } else if (link.cause == Cause::self) {
    report.add(Level::warning, "own_child", "it is listed as its own child, and that link is dropped");
  } else {
    report.fail("child_cycle", fmt::format("its child {} leads back to it, and that link is dropped", link.child));
  }
}

}  // namespace

// Parents that were not imported are retick's own, and stay.
Admitted<Import::Merge> Import::set_parents(Stage& stage, const Job& job, const JobLinks& links, Reporter& report) {
  const State& state = stage.state();
  std::vector<std::string> names;
  std::vector<std::uint32_t> here;
  for (const JobId id : view(job.spec().after())) {
    const Job& parent = state.jobs[id];
    if (const std::uint32_t imported = action_in(parent.action).imported_id(); imported != 0) {
      here.push_back(imported);
    } else {
      names.emplace_back(parent.name());
    }
  }
  std::vector<std::uint32_t> source;
  for (const std::uint32_t id : links.parents) {
    if (const Job* parent = imported_job(state, id)) {
      source.push_back(id);
      names.emplace_back(parent->name());
    } else {
      report.add(Level::warning, "missing_parent", fmt::format("its parent {} is not in retick to trigger it", id));
    }
  }

  JobRecord record = ledger_.jobs().at(links.id);
  const Digest wanted = parents_digest(std::move(source));
  const Merge merged = merge("list of parents", parents_digest(std::move(here)), wanted, record.parents, report);
  if (merged != Merge::take) return merged;
  JobSettings settings;
  settings.push_back(job_setting("after", std::move(names)));
  RETICK_TRY(edit_job(stage.admission, job, std::move(settings)));
  record.parents = wanted;
  remember(stage, links.id, record);
  return merged;
}

void Import::link(Stage& stage, const JobLinks& links) {
  Fate fate = job_fates_.at(links.id);
  if (const Job* job = imported_job(stage.state(), links.id)) {
    Reporter report(stage.findings, subject_here(links.id, *job));
    for (const DroppedLink& dropped : links.dropped) report_dropped(dropped, report);
    const Admitted<Merge> merged = set_parents(stage, *job, links, report);
    if (!merged) {
      fate = report.fail("refused", "it is imported without its links from parents: " + merged.error().text());
    } else if (*merged == Merge::conflict) {
      fate = Fate::failed;
    } else if (*merged == Merge::take && fate == Fate::unchanged) {
      fate = Fate::updated;
    }
    if (fate == Fate::failed) stale_.insert(job->id);
    totals_.held += job->spec().awaits_release() ? 1 : 0;
    totals_.active += job->paused ? 0 : 1;
  }
  count(totals_.jobs, fate);
}

void Import::report_gone_job(Stage& stage, std::uint32_t id) {
  const Job* job = imported_job(stage.state(), id);
  if (job == nullptr) return;
  if (job->spec().awaits_release()) set_mark(stage, *job, Mark::withdrawn);
  Reporter(stage.findings, subject_here(id, *job))
      .add(Level::warning, "gone",
           job->paused ? "it is gone from the old centre; it stays in retick, paused, and a release does not start it"
                       : "it is gone from the old centre, and still runs in retick");
}

void Import::report_gone_groups(Stage& stage) const {
  for (const auto& [id, record] : ledger_.groups()) {
    const Group* group = stage.state().groups.find(record.group);
    if (group == nullptr || groups_.contains(id)) continue;
    Reporter(stage.findings, {"group", id, group->name})
        .add(Level::note, "gone", "it is gone from the old centre, and stays in retick");
  }
}

bool Import::finish_some(Stage& stage) {
  const Micros deadline = system_clock().steady() + kFinishTurnMax;
  while (linked_ < links_->size()) {
    link(stage, (*links_)[linked_++]);
    if (system_clock().steady() >= deadline) return false;
  }
  for (auto next = ledger_.jobs().upper_bound(sought_up_to_); next != ledger_.jobs().end(); ++next) {
    sought_up_to_ = next->first;
    if (!children_.contains(next->first)) report_gone_job(stage, next->first);
    if (system_clock().steady() >= deadline) return false;
  }
  report_gone_groups(stage);
  report_gone_users(stage);
  return true;
}

}  // namespace retick::xxl_import
