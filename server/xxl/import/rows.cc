#include "server/xxl/import/rows.h"

#include <charconv>
#include <map>

#include "base/time_text.h"
#include "base/utf8.h"
#include "engine/limits.h"
#include "engine/schedule/cron_field.h"
#include "schemas/placeholders.h"
#include "server/commands/limits.h"
#include "server/commands/values.h"
#include "server/xxl/import/piece.h"
#include "server/xxl/import/timing.h"
#include "server/xxl/jobs/job.h"

namespace retick::xxl_import {
namespace {

namespace json = api::json;

// Reads one object's keys, and keeps the first refusal for the end. Null is empty text, or 0.
class Columns {
 public:
  Columns(const json::value& row, std::initializer_list<std::string_view> keys) : fields_(api::Fields::of(row, keys)) {}

  std::string text(std::string_view key) { return get(key, api::read_text); }
  std::int64_t number(std::string_view key) { return get(key, api::read_number); }
  bool flag(std::string_view key) { return get(key, api::read_flag); }
  const json::value* find(std::string_view key) const { return fields_ ? fields_->find(key) : nullptr; }

  // 0 unless it is one that retick can keep.
  std::uint32_t id(std::string_view key) {
    const std::int64_t value = number(key);
    return value > 0 && value <= std::int64_t{kJobIdMax} ? static_cast<std::uint32_t>(value) : 0;
  }

  template <typename Row>
  Admitted<Row> finish(Row row) const {
    RETICK_TRY(fields_);
    return row;
  }

 private:
  template <typename T>
  T get(std::string_view key, api::Fields::Read<T> read) {
    if (!fields_) return {};
    Admitted<T> value = fields_->or_empty(key, read);
    if (value) return std::move(*value);
    fields_ = std::unexpected(value.error());
    return {};
  }

  Admitted<api::Fields> fields_;
};

template <typename Row>
Admitted<std::vector<Row>> read_rows(std::string_view field, const json::value& list, std::size_t rows_max, auto read) {
  if (!list.is_array()) return api::wrong_type(field, "an array", list);
  const json::array& items = list.get_array();
  if (items.size() > rows_max) return invalid(field, "has {} rows, and the limit is {}", items.size(), rows_max);
  std::vector<Row> rows;
  rows.reserve(items.size());
  for (const json::value& item : items) {
    Admitted<Row> row = read(item);
    if (!row) return at_index(rows.size(), row.error());
    rows.push_back(std::move(*row));
  }
  return rows;
}

Subject subject_of(std::string_view kind, std::uint32_t id, std::string_view name) {
  return {kind, id, std::string(cut_utf8(name, kNoteSizeMax))};
}

Admitted<GroupRow> read_group(const json::value& value) {
  Columns row(value, {"id", "app_name", "title", "address_type", "address_list", "access_token", "unreadable"});
  const std::string app(trimmed_field(row.text("app_name")));
  return row.finish(GroupRow{.subject = subject_of("group", row.id("id"), app),
                             .unreadable = row.text("unreadable"),
                             .app = app,
                             .title = row.text("title"),
                             .typed = row.number("address_type") != 0,
                             .addresses = split_field(row.text("address_list")),
                             .token = std::string(trimmed_field(row.text("access_token")))});
}

// The keys that a job and a row of its history share.
void read_glue(Columns& row, XxlJob& job) {
  job.glue_type = row.text("glue_type");
  job.glue_source = row.text("glue_source");
  job.glue_remark = row.text("glue_remark");
  job.glue_updated_ms = row.number("glue_updatetime");
}

XxlJob read_xxl_job(Columns& row) {
  XxlJob job{.id = JobId{row.id("id")},
             .description = row.text("job_desc"),
             .author = row.text("author"),
             .alarm_email = row.text("alarm_email"),
             .schedule_type = row.text("schedule_type"),
             .schedule_conf = row.text("schedule_conf"),
             .misfire_strategy = row.text("misfire_strategy"),
             .route_strategy = row.text("executor_route_strategy"),
             .block_strategy = row.text("executor_block_strategy"),
             .handler = row.text("executor_handler"),
             .param = row.text("executor_param"),
             .timeout_s = row.number("executor_timeout"),
             .retries = row.number("executor_fail_retry_count")};
  // What the old centre takes a missing one for.
  if (job.misfire_strategy.empty()) job.misfire_strategy = "DO_NOTHING";
  if (job.block_strategy.empty()) job.block_strategy = "SERIAL_EXECUTION";
  read_glue(row, job);
  return job;
}

Admitted<JobDraft> translate(const XxlJob& job, const Terms& terms, Instant now) {
  JobDraft draft{.paused = true};
  draft.spec.name = "unnamed";
  draft.spec.zone = terms.zone_name;
  RETICK_LET(settings, xxl_settings(job));
  RETICK_TRY(apply_settings(draft, std::move(settings), now));
  draft.action.script_stamp_ms = job.glue_updated_ms;
  draft.action.imported_id = std::to_underlying(job.id);
  return draft;
}

Admitted<> read_history(const json::value& list, XxlJob job, const Terms& terms, Instant now, JobRow& into) {
  RETICK_LET(versions, read_rows<Script>("history", list, kScriptVersionsMax, [&](const json::value& value) {
               Columns row(value, {"id", "glue_type", "glue_source", "glue_remark", "glue_updatetime"});
               Script script{.row = row.number("id")};
               read_glue(row, job);
               if (Admitted<JobDraft> draft = translate(job, terms, now); !draft) {
                 Reporter(into.findings, into.subject)
                     .add(Level::warning, "history_left_out",
                          "an earlier version of its script is left out: " + in_xxl_words(draft.error()).text());
               } else if (draft->action.kind == ActionKind::script) {
                 script = {script.row, std::move(draft->action.source), draft->action.language, job.glue_remark,
                           job.glue_updated_ms};
               }
               return row.finish(std::move(script));
             }));
  std::erase_if(versions, [](const Script& script) { return script.source.empty(); });
  into.history = std::move(versions);
  return {};
}

void read_children(std::string_view list, JobRow& job) {
  Reporter report(job.findings, job.subject);
  for (const std::string& entry : split_field(list)) {
    if (listed_id(entry) != 0) continue;
    report.add(Level::warning, "dangling_child",
               fmt::format("its child {} is no job id, and is dropped", quote(entry)));
  }
  std::map<std::uint32_t, std::size_t> times;
  for (const std::string_view entry : split_cron(list, ",")) {
    const std::uint32_t id = listed_id(trimmed_field(entry));
    const std::size_t seen = id != 0 ? ++times[id] : 0;
    if (seen == 1) job.children.push_back(id);
    if (seen == 2) {
      report.add(Level::warning, "repeated_child",
                 fmt::format("its child {} is listed more than once, and now runs only once after it", id));
    }
  }
}

void remark_on_timing(const Terms& terms, Instant now, const JobRow& job, Reporter& report) {
  const ZonedCron cron{job.draft->spec.cron, *job.draft->cron, *terms.zone};
  const Instant next = instant(job.next_ms);
  if (job.next_ms != 0 && !matches_clock(cron, next)) {
    report.add(Level::warning, kWrongZone,
               fmt::format("the old centre fires it next at {}, which {} does not match in {}",
                           format_instant(next, terms.zone->offset_at(next)), quote(cron.expression), terms.zone_name));
  }
  compare_firing_times(cron, now, report);
}

void remark_on(const Terms& terms, Instant now, JobRow& job) {
  Reporter report(job.findings, job.subject);
  if (job.draft->cron) remark_on_timing(terms, now, job, report);
  if (job.draft->spec.route == Route::broadcast && !job.children.empty()) {
    report.add(Level::warning, "broadcast_parent",
               "its children now run once, when all its shards have succeeded, and not once for each shard");
  }
  if (const std::string& param = job.draft->action.param; expand_placeholders(param, now, {}) != param) {
    report.add(Level::warning, "placeholder",
               "its parameter holds {{due}}, {{due_utc}}, {{due_ms}} or {{due_date}}, which XXL-JOB sends as it is, "
               "and retick replaces with the run's time");
  }
  if (!trimmed_field(job.draft->action.alarm_email).empty()) {
    report.add(Level::note, "alarm_email", "its alarm e-mail is kept, but retick sends none yet");
  }
}

Admitted<JobRow> read_job(const json::value& value, const Terms& terms, Instant now) {
  Columns row(value, {"id",
                      "job_group",
                      "job_desc",
                      "author",
                      "alarm_email",
                      "schedule_type",
                      "schedule_conf",
                      "misfire_strategy",
                      "executor_route_strategy",
                      "executor_handler",
                      "executor_param",
                      "executor_block_strategy",
                      "executor_timeout",
                      "executor_fail_retry_count",
                      "glue_type",
                      "glue_source",
                      "glue_remark",
                      "glue_updatetime",
                      "child_jobid",
                      "trigger_status",
                      "trigger_next_time",
                      "history",
                      "history_left_out",
                      "unreadable"});
  XxlJob xxl = read_xxl_job(row);
  JobRow job{.subject = subject_of("job", row.id("id"), xxl.description),
             .group = row.number("job_group"),
             .running = row.number("trigger_status") == 1,
             .draft = translate(xxl, terms, now)};
  const std::int64_t next_ms = row.number("trigger_next_time");
  if (job.running && next_ms > 0 && Millis{next_ms} < kDaysEnd) job.next_ms = next_ms;
  read_children(row.text("child_jobid"), job);
  if (const std::string why = row.text("unreadable"); !why.empty()) job.draft = invalid("", "{}", why);
  if (const std::int64_t count = row.number("history_left_out"); count > 0) {
    Reporter(job.findings, job.subject)
        .add(Level::warning, "history_left_out",
             fmt::format("{} earlier versions of its script are left out: too many, too large, or not UTF-8", count));
  }
  if (job.draft) remark_on(terms, now, job);
  const json::value* history = row.find("history");
  if (history != nullptr && job.draft && job.draft->action.kind == ActionKind::script) {
    RETICK_TRY(read_history(*history, std::move(xxl), terms, now, job));
  }
  return row.finish(std::move(job));
}

Admitted<UserRow> read_user(const json::value& value, std::uint64_t seed) {
  Columns row(value, {"id", "username", "password", "role", "permission", "unreadable"});
  UserRow user{.subject = subject_of("user", row.id("id"), row.text("username")),
               .is_admin = row.number("role") == 1,
               .permitted = split_field(row.text("permission"))};
  const std::string why = row.text("unreadable");
  user.password = why.empty() ? wrap_old_hash(row.text("password"), user.subject.name, seed) : invalid("", "{}", why);
  return row.finish(std::move(user));
}

}  // namespace

std::uint32_t listed_id(std::string_view entry) {
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(entry.begin(), entry.end(), id);
  return error == std::errc{} && end == entry.end() ? id : 0;
}

Admitted<Terms> read_terms(const json::value& value) {
  Columns row(value, {"centre", "zone", "last_group", "last_job", "none_running", "dry_run", "overwrite",
                      "keep_running", "moved"});
  RETICK_LET(terms, row.finish(Terms{.centre = row.text("centre"),
                                     .zone_name = row.text("zone"),
                                     .last_group = row.id("last_group"),
                                     .last_job = row.id("last_job"),
                                     .none_running = row.flag("none_running"),
                                     .dry_run = row.flag("dry_run"),
                                     .overwrite = row.flag("overwrite"),
                                     .keep_running = row.flag("keep_running"),
                                     .moved = row.flag("moved")}));
  RETICK_TRY(check_size("centre", terms.centre, kNoteSizeMax));
  if (terms.centre.empty()) return invalid("centre", "is required: HOST:PORT/DATABASE");
  if (terms.zone_name.empty()) return invalid("zone", "is required: the old centre stores its zone nowhere");
  RETICK_LET(changes, as_field("zone", load_host_zone(terms.zone_name)));
  terms.zone = std::make_shared<const Zone>(std::move(changes));
  return std::move(terms);
}

Admitted<std::vector<GroupRow>> read_groups(const json::value& list) {
  return read_rows<GroupRow>("groups", list, kPieceGroupsMax, read_group);
}

Admitted<std::vector<JobRow>> read_jobs(const json::value& list, const Terms& terms, Instant now) {
  RETICK_LET(jobs, read_rows<JobRow>("jobs", list, kPieceRowsMax,
                                     [&](const json::value& value) { return read_job(value, terms, now); }));
  std::size_t rows = jobs.size();
  for (const JobRow& job : jobs) rows += job.history.size();
  if (rows > kPieceRowsMax)
    return invalid("jobs", "has {} rows with its history, and the limit is {}", rows, kPieceRowsMax);
  return std::move(jobs);
}

Admitted<std::vector<UserRow>> read_users(const json::value& list, std::uint64_t seed) {
  return read_rows<UserRow>("users", list, kPieceUsersMax,
                            [&](const json::value& value) { return read_user(value, seed); });
}

}  // namespace retick::xxl_import
