// A job in XXL-JOB's words, and what it is in retick's. docs/xxl-job-admin.md has the table.
// A refusal from this folder blames a field by XXL-JOB's name for it, and in_xxl_words() makes others do so.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/state/state.h"
#include "server/commands/job_draft.h"

namespace retick {

// Null text is empty. The choices are XXL-JOB's upper-case names.
struct XxlJob {
  JobId id{};
  std::uint32_t group = 0;  // XxlGroup::number.
  std::string description;
  std::string author;
  std::string alarm_email;

  std::string schedule_type;
  std::string schedule_conf;
  std::string misfire_strategy;

  std::string route_strategy;
  std::string block_strategy;
  std::string handler;
  std::string param;
  std::int64_t timeout_s = 0;  // Below 1 is none.
  std::int64_t retries = 0;    // Below 1 is none.

  std::string glue_type;
  std::string glue_source;
  std::string glue_remark;
  std::int64_t glue_updated_ms = 0;

  std::vector<JobId> children;
  bool running = false;  // triggerStatus.
};

// `key` must be one of a job's keys.
JobSetting job_setting(std::string_view key, JobSetting::Value value);

// The settings of a new job with the same meaning. They leave to the caller the keys name, group, zone, after and
// paused, and the script's stamp. Any thread may call it.
Admitted<JobSettings> xxl_settings(const XxlJob& job);
// Those of the schedule alone.
Admitted<JobSettings> xxl_schedule_settings(const XxlJob& job);

// The settings for just the fields in which `wanted` differs from `shown`, which came from xxl_job_of(). So a job keeps
// what XXL-JOB cannot say, or can only approximate. Ignores the group, children, status and GLUE fields.
Admitted<JobSettings> xxl_changes(const XxlJob& shown, const XxlJob& wanted);

// The nearest that XXL-JOB has to a job of an XXL-JOB group, without its `group` and `children`.
XxlJob xxl_job_of(const Basics& state, const Job& job);
// With them. Children outside XXL-JOB groups are left out.
XxlJob whole_xxl_job_of(const State& state, const Job& job);

// What XXL-JOB calls the job: its description, or else its name. And the handler, which only a BEAN job has.
std::string_view xxl_description_of(const Job& job);
std::string_view xxl_handler_of(const Action& action);

// The description, if that is a valid name and not `taken`. Otherwise one that is like it, with the id.
std::string free_job_name(std::string_view description, JobId id, const std::function<bool(std::string_view)>& taken);

// For a refusal by the commands, which blame one of retick's keys.
Refusal in_xxl_words(Refusal refusal);

// Without the blanks around it.
std::string_view trimmed_field(std::string_view text);
// The entries of a comma-separated list, trimmed, without empty ones and repeats.
std::vector<std::string> split_field(std::string_view list);

}  // namespace retick
