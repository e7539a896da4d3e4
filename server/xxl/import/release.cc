// Starts the jobs that imports have held.
#include <set>

#include "server/commands/job_control.h"
#include "server/xxl/import/decided.h"
#include "server/xxl/import/desk.h"

namespace retick::xxl_import {
namespace {

constexpr std::size_t kReleasesMax = 1'000;
constexpr std::size_t kWithheldNamesMax = 10;

Admitted<> check_sound(Standing::Verdict verdict) {
  if (verdict == Standing::Verdict::sound) return {};
  if (verdict == Standing::Verdict::wrong_zone) {
    return conflict("",
                    "the last import found that its zone is probably wrong, so jobs would fire at the wrong hours; "
                    "import again with the --zone of the old centre's JVM, or give --anyway");
  }
  return conflict("",
                  "an import has begun and not finished, so jobs or their children may be missing; let it finish "
                  "or repeat it, or give --anyway");
}

struct ReleasePlan {
  std::vector<JobId> held;
  std::size_t withheld = 0;
  api::json::array withheld_names;
  std::set<GroupId> in_use;  // They have imported jobs that are not paused, or are about to be resumed.
};

ReleasePlan plan_release(const State& state, const Standing& standing, GroupId only, bool anyway) {
  ReleasePlan plan;
  state.jobs.for_each([&](const Job& job) {
    if (job.removed || (only != GroupId::none && job.spec().group() != only)) return;
    if (!job.paused) {
      if (is_imported(job)) plan.in_use.insert(job.spec().group());
    } else if (!job.spec().awaits_release()) {
      return;
    } else if (anyway || !standing.is_stale(job.id)) {
      plan.held.push_back(job.id);
      plan.in_use.insert(job.spec().group());
    } else if (++plan.withheld <= kWithheldNamesMax) {
      plan.withheld_names.emplace_back(job.name());
    }
  });
  return plan;
}

}  // namespace

Admitted<> Desk::post_release(api::Call& call) const {
  RETICK_LET(fields, call.fields({"group", "anyway"}));
  RETICK_LET(name, fields.optional("group", api::read_text));
  RETICK_LET(anyway, fields.or_empty("anyway", api::read_flag));
  const State& state = call.state();
  GroupId only{};
  if (name) {
    RETICK_LET(group, group_named(state, *name));
    only = group->id;
  }
  if (!anyway) RETICK_TRY(check_sound(standing_.verdict()));

  const ReleasePlan plan = plan_release(state, standing_, only, anyway);
  const std::size_t released = std::min(plan.held.size(), kReleasesMax);
  for (const JobId id : std::span(plan.held).first(released)) pause_job(*call.admission, state.jobs[id], false);
  api::json::array paused_groups;
  for (const GroupId id : plan.in_use) {
    if (state.groups[id].paused) paused_groups.emplace_back(state.groups[id].name);
  }
  return call.reply(200, api::shown({{"released", released},
                                     {"remaining", plan.held.size() - released},
                                     {"withheld", plan.withheld},
                                     {"withheld_jobs", plan.withheld_names},
                                     {"paused_groups", paused_groups}}));
}

}  // namespace retick::xxl_import
