// XXL-JOB's "logs" are runs.
#include "base/clock.h"
#include "base/time_text.h"
#include "server/api/ask_history.h"
#include "server/commands/job_control.h"
#include "server/commands/values.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/admin/writing.h"
#include "server/xxl/executors/gateway.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

// Every run before the page has to be read.
constexpr std::size_t kLogOffsetMax = 1'000'000;

constexpr int kCodeSuccess = 200;
constexpr int kCodeFailure = 500;
constexpr int kCodeTimeout = 502;

std::string_view trigger_type(const ListedRun& run) {
  if (run.attempt > 1) return "RETRY";
  if (run.cause == Cause::after) return "PARENT";
  if (run.cause == Cause::catch_up) return "MISFIRE";
  return run.cause == Cause::slot ? "CRON" : "MANUAL";
}

int trigger_code(const ListedRun& run) {
  if (run.ended != kNever) return run.executor.empty() ? kCodeFailure : kCodeSuccess;
  return run.status == Status::running ? kCodeSuccess : 0;
}

int handle_code(const ListedRun& run) {
  if (run.ended == kNever || run.executor.empty()) return 0;
  if (run.status == Status::succeeded) return kCodeSuccess;
  return run.status == Status::timed_out ? kCodeTimeout : kCodeFailure;
}

std::string trigger_message(const ListedRun& run) {
  const std::string why = run.reason.empty() ? "" : " because " + escape_html(run.reason);
  return fmt::format("Trigger type: {}<br>Status: {}{}", trigger_type(run), EnumNameStatus(run.status), why);
}

Shown show_run(ListedRun run, std::uint32_t group) {
  const std::size_t weight = run.param.size() + run.message.size();
  const auto write = [run = std::move(run), group]() -> json::object {
    const int result = handle_code(run);
    const bool failed = run.ended != kNever && result != kCodeSuccess;
    return {{"id", std::to_underlying(run.id)},
            {"jobGroup", group},
            {"jobId", std::to_underlying(run.job)},
            {"executorAddress", null_if_empty(run.executor)},
            {"executorHandler", run.handler},
            {"executorParam", run.param},
            {"executorShardingParam", null_if_empty(run.shards > 0 ? fmt::format("{}/{}", run.shard, run.shards) : "")},
            {"executorFailRetryCount", run.retries_left},
            {"triggerTime", date_json(run.opened)},
            {"triggerCode", trigger_code(run)},
            {"triggerMsg", trigger_message(run)},
            {"handleTime", date_json(result != 0 ? run.ended : kNever)},
            {"handleCode", result},
            {"handleMsg", null_if_empty(result != 0 ? escape_html(run.message) : "")},
            {"alarmStatus", failed ? 1 : 0}};
  };
  return {write, weight};
}

// "2026-01-01 00:00:00 - 2026-01-02 00:00:00", with all of the last second.
Admitted<> read_time_filter(const Call& call, GroupRuns& runs) {
  constexpr std::string_view kName = "filterTime";
  constexpr std::string_view kDash = " - ";
  const std::string_view text = trimmed_field(field(call, kName).value_or(""));
  if (text.empty()) return {};
  const std::size_t dash = text.find(kDash);
  if (dash == std::string_view::npos) return invalid(kName, "is written \"2026-01-01 00:00:00 - 2026-01-02 00:00:00\"");
  const Instant now = wall_instant(system_clock());
  RETICK_LET(since, as_field(kName, parse_instant(text.substr(0, dash), centre_zone(call), now)));
  RETICK_LET(until, as_field(kName, parse_instant(text.substr(dash + kDash.size()), centre_zone(call), now)));
  runs.since = since;
  runs.until = until + Millis{999};
  return {};
}

RunPhase phase_of_status(std::int64_t log_status) {
  if (log_status == 1) return RunPhase::succeeded;
  if (log_status == 2) return RunPhase::unsuccessful;
  return log_status == 3 ? RunPhase::open : RunPhase::any;
}

Admitted<> send_log(Call& call, std::int64_t from_line, const Result<retick::xxl::LogPage>& page) {
  if (!page) return conflict("", "{}", page.error().message);
  return reply(call, json::object{{"fromLineNum", from_line},
                                  {"toLineNum", page->to_line},
                                  {"logContent", escape_html(page->text)},
                                  {"end", page->ended}});
}

}  // namespace

Admitted<> list_logs(Call& call) {
  RETICK_LET(page, paging(call));
  if (page.offset > kLogOffsetMax) {
    return invalid("", "a page can begin at most {} runs back; set filterTime to reach older ones", kLogOffsetMax);
  }
  RETICK_LET(groups, groups_asked(call));
  RETICK_LET(job, number(call, "jobId", 0));
  RETICK_TRY(check_range("jobId", job, INT32_MIN, INT32_MAX));
  RETICK_LET(status, number(call, "logStatus", 0));
  RunPageQuery query{
      .runs = runs_of(groups), .phase = phase_of_status(status), .offset = page.offset, .size = page.size};
  query.runs.job = job > 0 ? JobId{static_cast<std::uint32_t>(job)} : JobId::none;
  query.runs.blocks_max = kPageCountBlocks;
  RETICK_TRY(read_time_filter(call, query.runs));
  return ask_history(
      call, [query](const History& history) { return history.group_runs(query); },
      [groups](Call& same, RunPage found) {
        std::vector<Shown> items;
        items.reserve(found.items.size());
        for (ListedRun& run : found.items) {
          const std::uint32_t group = groups.at(run.group);
          items.push_back(show_run(std::move(run), group));
        }
        return reply_page(same, std::move(items), found.total);
      });
}

// The caller's executorAddress is ignored: it would let anyone aim the server, token and all, at any host.
Admitted<> read_log(Call& call) {
  RETICK_LET(asked, number(call, "logId"));
  RETICK_LET(line, number(call, "fromLineNum", 1));
  RETICK_TRY(check_range("fromLineNum", line, 0, INT32_MAX));
  const RunId run{static_cast<std::uint64_t>(asked)};
  const auto fetch = [run, from_line = std::max<std::int64_t>(line, 1)](Call& same, GroupId of_run) -> Admitted<> {
    const Group* group = same.state().groups.find(of_run);
    if (group == nullptr || !group->xxl || !same.caller.roles.sees(of_run)) {
      return not_found("there is no run {}", std::to_underlying(run));
    }
    same.services.gateway.read_log(
        run, from_line, [self = same.shared_from_this(), from_line](const Result<retick::xxl::LogPage>& page) {
          self->run([&](Call& last) { return send_log(last, from_line, page); });
        });
    return {};
  };
  return ask_history(call, [run](const History& history) { return history.group_of(run); }, fetch);
}

Admitted<> kill_logged_run(Call& call) {
  RETICK_TRY(job_of_open_run(call));
  RETICK_LET(run, id(call));
  RETICK_TRY(kill_run(*call.admission, RunId{static_cast<std::uint64_t>(run)}));
  return reply(call);
}

Admitted<> clear_logs(Call& /*call*/) {
  return conflict("",
                  "nothing was deleted: runs are part of retick's journal, which is pruned only as a whole and from "
                  "its oldest end; set how much it keeps with retick serve --retention-age and --retention-size");
}

}  // namespace retick::api::xxl
