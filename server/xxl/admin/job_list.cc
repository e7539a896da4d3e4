// Lists of jobs. They are filtered on a worker, from a cut, so the loop's share does not grow with the jobs.
#include <fmt/format.h>

#include "schemas/flat.h"
#include "server/api/ask_history.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/admin/writing.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

constexpr std::size_t kJobPageTextMax = 64U << 20U;

struct JobFilter {
  GroupNumbers groups;
  std::int64_t status = -1;
  std::string description;
  std::string handler;
  std::string author;

  bool takes(const Job& job) const {
    if (job.removed || !groups.contains(job.spec().group())) return false;
    const Action& action = action_in(job.action);
    return (status < 0 || status == (job.paused ? 0 : 1)) && contains(xxl_description_of(job), description) &&
           contains(xxl_handler_of(action), handler) && contains(view(action.owner()), author);
  }
};

struct JobPage {
  std::vector<Shown> items;
  std::size_t total = 0;
};

using ChildIds = std::map<JobId, std::vector<std::uint32_t>>;

// A cut has no indexes.
ChildIds children_in(const StateCut& cut, std::span<const Job* const> all, std::span<const Job* const> parents) {
  std::set<GroupId> groups;
  cut.groups.for_each([&](const Group& group) {
    if (group.xxl) groups.insert(group.id);
  });
  ChildIds children;
  for (const Job* parent : parents) children[parent->id];
  for (const Job* child : all) {
    for (const JobId parent : view(child->spec().after())) {
      if (const auto found = children.find(parent);
          found != children.end() && !child->removed && groups.contains(child->spec().group())) {
        found->second.push_back(std::to_underlying(child->id));
      }
    }
  }
  return children;
}

json::object job_json(const Basics& state, const Job& job, std::uint32_t group, std::span<const std::uint32_t> children,
                      const JobTimes& times) {
  const XxlJob xxl = xxl_job_of(state, job);
  return {{"id", std::to_underlying(job.id)},
          {"jobGroup", group},
          {"jobDesc", xxl.description},
          {"name", xxl.description},
          {"addTime", date_json(times.created)},
          {"updateTime", date_json(times.saved)},
          {"author", xxl.author},
          {"alarmEmail", xxl.alarm_email},
          {"scheduleType", xxl.schedule_type},
          {"scheduleConf", xxl.schedule_conf},
          {"jobCron", xxl.schedule_type == "CRON" ? json::value(xxl.schedule_conf) : json::value()},
          {"misfireStrategy", xxl.misfire_strategy},
          {"executorRouteStrategy", xxl.route_strategy},
          {"executorHandler", xxl.handler},
          {"executorParam", xxl.param},
          {"executorBlockStrategy", xxl.block_strategy},
          {"executorTimeout", xxl.timeout_s},
          {"executorFailRetryCount", xxl.retries},
          {"glueType", xxl.glue_type},
          {"glueSource", xxl.glue_source},
          {"glueRemark", xxl.glue_remark},
          {"glueUpdatetime", date_json(xxl.glue_updated_ms != 0 ? instant(xxl.glue_updated_ms) : times.created)},
          {"childJobId", fmt::format("{}", fmt::join(children, ","))},
          {"triggerStatus", xxl.running ? 1 : 0},
          {"triggerLastTime", xxl.running && !job.triggered.empty() ? to_ms(job.triggered.back().last) : 0},
          {"triggerNextTime", xxl.running && job.next_due != kNever ? to_ms(job.next_due) : 0}};
}

Answer<JobPage> find_jobs(const StateCut& cut, const History& history, const JobFilter& filter, const Paging& page) {
  const std::vector<const Job*> all = cut.jobs.sorted();
  JobPage found;
  std::vector<const Job*> jobs;
  std::size_t text = 0;
  std::for_each(all.rbegin(), all.rend(), [&](const Job* job) {
    if (!filter.takes(*job) || !page.has(found.total++)) return;
    jobs.push_back(job);
    text += job->action.bytes().size();
  });
  if (text > kJobPageTextMax) {
    return std::unexpected(
        QueryError{.kind = QueryError::Kind::bad_field,
                   .message = fmt::format("the page would hold more than {} MiB of text; ask for a smaller one",
                                          kJobPageTextMax >> 20U)});
  }
  std::vector<JobId> ids(jobs.size());
  std::ranges::transform(jobs, ids.begin(), &Job::id);
  RETICK_LET(times, history.job_times(ids));
  const ChildIds children = children_in(cut, all, jobs);
  found.items.reserve(jobs.size());
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    const Job& job = *jobs[place];
    found.items.push_back(
        shown(job_json(cut, job, filter.groups.at(job.spec().group()), children.at(job.id), times[place])));
    found.items.back().weight = job.action.bytes().size();
  }
  return found;
}

}  // namespace

Admitted<> list_jobs(Call& call) {
  RETICK_LET(page, paging(call));
  RETICK_LET(groups, groups_asked(call));
  RETICK_LET(status, number(call, "triggerStatus", -1));
  JobFilter filter{.groups = std::move(groups),
                   .status = status,
                   .description = text_in(call, {"jobDesc", "name"}),
                   .handler = text_in(call, {"executorHandler"}),
                   .author = text_in(call, {"author"})};
  auto find = [cut = call.state().cut(), filter = std::move(filter), page](const History& history) {
    return find_jobs(cut, history, filter, page);
  };
  return ask_history(call, std::move(find),
                     [](Call& same, JobPage found) { return reply_page(same, std::move(found.items), found.total); });
}

Admitted<> list_jobs_of_group(Call& call) {
  RETICK_LET(group, group_in(call, "jobGroup"));
  if (group->jobs > Paging::kSizeMax) {
    return conflict("", "the group has {} jobs, and this list takes {}; use /jobinfo/pageList", group->jobs,
                    Paging::kSizeMax);
  }
  auto find = [cut = call.state().cut(), filter = JobFilter{.groups = {{group->id, group->xxl->number}}}](
                  const History& history) -> Answer<http::Response> {
    RETICK_LET(found, find_jobs(cut, history, filter, {.size = Paging::kSizeMax}));
    json::array jobs;
    for (const Shown& job : found.items) jobs.emplace_back(job.write());
    return envelope(200, nullptr, jobs);
  };
  return ask_history(call, std::move(find),
                     [](Call& same, http::Response response) { return same.reply(std::move(response)); });
}

}  // namespace retick::api::xxl
