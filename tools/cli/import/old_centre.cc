#include "tools/cli/import/old_centre.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/time_text.h"
#include "base/utf8.h"
#include "engine/limits.h"
#include "server/commands/limits.h"

namespace retick::cli {
namespace {

constexpr std::size_t kJobsPerQuery = 200;
// As JSON. With the job itself, it must fit one request.
constexpr std::size_t kHistoryBytesMax = 8 << 20;

using Names = std::initializer_list<std::string_view>;

std::int64_t integer_at(const Object& row, std::string_view column) {
  const json::value* value = row.if_contains(column);
  return value != nullptr && value->is_int64() ? value->get_int64() : 0;
}

void rename_column(Object& row, std::string_view from, std::string_view to) {
  if (row.contains(to) || !row.contains(from)) return;
  json::value value = std::move(row[from]);
  row[to] = std::move(value);
}

// Only these columns leave this process. One that cannot be sent is left out, and `unreadable` says why.
Object pick_columns(Object& row, Names numbers, Names texts) {
  Object picked;
  for (const std::string_view column : numbers) picked[column] = integer_at(row, column);
  for (const std::string_view column : texts) {
    if (!row.contains(column)) continue;
    const std::string text = text_at(row, column);
    if (text.size() > kScriptSizeMax) {
      picked["unreadable"] = fmt::format("{} has {} bytes, and the limit is {}", column, text.size(), kScriptSizeMax);
    } else if (!is_utf8(text)) {
      picked["unreadable"] = fmt::format("{} is not valid UTF-8", column);
    } else {
      picked[column] = text;
    }
  }
  return picked;
}

Object group_of(Object& row) {
  rename_column(row, "name", "title");
  return pick_columns(row, {"id", "address_type"}, {"app_name", "title", "address_list", "access_token"});
}

Object job_of(Object& row) {
  rename_column(row, "name", "job_desc");
  // A database that was upgraded by hand may have kept job_cron, which its centre then ignores.
  if (!row.contains("schedule_type")) {
    row["schedule_type"] = row.contains("job_cron") ? "CRON" : "NONE";
    rename_column(row, "job_cron", "schedule_conf");
  }
  // A BEAN job's is unused, and so cannot keep it from being carried over.
  if (text_at(row, "glue_type") == "BEAN") row.erase("glue_source");
  return pick_columns(
      row, {"id", "job_group", "executor_timeout", "executor_fail_retry_count", "trigger_status", "trigger_next_time"},
      {"job_desc", "author", "alarm_email", "schedule_type", "schedule_conf", "misfire_strategy",
       "executor_route_strategy", "executor_handler", "executor_param", "executor_block_strategy", "glue_type",
       "glue_source", "glue_remark", "child_jobid"});
}

template <typename T>
std::span<const T> last_of(const std::vector<T>& items, std::size_t count) {
  return std::span(items).last(std::min(count, items.size()));
}

}  // namespace

Result<OldCentre> OldCentre::open(Database database, Zone zone) {
  OldCentre centre(std::move(database), std::move(zone));
  RETICK_LET(groups, centre.database_.select("SELECT * FROM xxl_job_group ORDER BY id"));
  std::ranges::transform(groups, std::back_inserter(centre.groups_), group_of);
  RETICK_LET(users, centre.database_.select("SELECT * FROM xxl_job_user ORDER BY id"));
  std::ranges::transform(users, std::back_inserter(centre.users_), [](Object& row) {
    return pick_columns(row, {"id", "role"}, {"username", "password", "permission"});
  });
  RETICK_TRY(centre.list_jobs());
  return centre;
}

// The history has no index by job, so it is listed once and then read by its own ids.
Result<> OldCentre::list_jobs() {
  RETICK_LET(jobs, database_.select("SELECT id, trigger_status FROM xxl_job_info ORDER BY id"));
  job_ids_.reserve(jobs.size());
  for (const Object& job : jobs) {
    job_ids_.push_back(integer_at(job, "id"));
    any_running_ = any_running_ || integer_at(job, "trigger_status") == 1;
  }
  RETICK_LET(versions, database_.select("SELECT id, job_id FROM xxl_job_logglue ORDER BY id"));
  for (const Object& version : versions)
    version_ids_[integer_at(version, "job_id")].push_back(integer_at(version, "id"));
  return {};
}

Result<std::vector<Object>> OldCentre::next_jobs() {
  const auto ids = std::span(job_ids_).subspan(jobs_read_, std::min(kJobsPerQuery, job_ids_.size() - jobs_read_));
  jobs_read_ += ids.size();
  if (ids.empty()) return {};
  RETICK_LET(rows, database_.select(fmt::format("SELECT * FROM xxl_job_info WHERE id BETWEEN {} AND {} ORDER BY id",
                                                ids.front(), ids.back())));
  if (rows.size() != ids.size()) return fail("xxl_job_info changed while it was read; is it an InnoDB table?");

  std::vector<std::int64_t> wanted;
  for (const std::int64_t id : ids) {
    const auto found = version_ids_.find(id);
    if (found != version_ids_.end())
      std::ranges::copy(last_of(found->second, kScriptVersionsMax), std::back_inserter(wanted));
  }
  std::map<std::int64_t, Object> versions;
  if (!wanted.empty()) {
    RETICK_LET(read,
               database_.select(fmt::format("SELECT * FROM xxl_job_logglue WHERE id IN ({})", fmt::join(wanted, ","))));
    for (Object& row : read) {
      Object& version = versions[integer_at(row, "id")];
      version = pick_columns(row, {"id"}, {"glue_type", "glue_source", "glue_remark"});
      rename_column(row, "add_time", "update_time");
      version["glue_updatetime"] = epoch_ms(text_at(row, "update_time"));
    }
  }
  for (Object& row : rows) {
    const std::int64_t stamp = epoch_ms(text_at(row, "glue_updatetime"));
    row = job_of(row);
    row["glue_updatetime"] = stamp;
    if (text_at(row, "glue_type") != "BEAN") add_history(row, versions);
  }
  return std::move(rows);
}

// The newest versions that fit.
void OldCentre::add_history(Object& job, std::map<std::int64_t, Object>& versions) const {
  const auto ids = version_ids_.find(integer_at(job, "id"));
  if (ids == version_ids_.end()) return;
  json::array history;
  std::size_t bytes = 0;
  for (const std::int64_t id : ids->second | std::views::reverse) {
    const auto version = versions.find(id);
    if (version == versions.end() || version->second.contains("unreadable")) continue;
    bytes += json::serialize(version->second).size();
    if (bytes > kHistoryBytesMax) break;
    history.insert(history.begin(), std::move(version->second));
  }
  job["history_left_out"] = ids->second.size() - history.size();
  job["history"] = std::move(history);
}

// As the old centre's JDBC driver reads it: a repeated time is the later one, and a skipped one has the earlier offset.
std::int64_t OldCentre::epoch_ms(std::string_view datetime) const {
  constexpr std::chrono::days kAround{1};
  const Result<Instant> reading = parse_instant(std::string(datetime) + 'Z', "UTC", {});
  if (!reading) return 0;  // NULL, or a zero date.
  const std::chrono::seconds after = zone_.offset_at(*reading + kAround);
  const bool fits = zone_.offset_at(*reading - after) == after;
  return to_ms(*reading - (fits ? after : zone_.offset_at(*reading - kAround)));
}

}  // namespace retick::cli
