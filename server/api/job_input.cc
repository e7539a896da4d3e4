#include "server/api/job_input.h"

#include <algorithm>
#include <array>

namespace retick::api {
namespace {

// No more valid jobs fit in a body, though more empty objects do.
constexpr std::size_t kJobsInBodyMax = (16 << 20) / sizeof R"({"name":"a","shell":"b"})";

constexpr std::array<std::string_view, 7> kReadOnlyKeys{"id",        "version", "next",   "state",
                                                        "open_runs", "pool",    "warning"};
constexpr std::array<std::string_view, 7> kHttpKeys{"url",    "method",  "headers", "body",
                                                    "accept", "ca_file", "insecure"};

Admitted<std::vector<std::unique_ptr<HttpHeaderT>>> read_headers(std::string_view field, const json::value& value) {
  if (!value.is_object()) return wrong_type(field, "an object of names and values", value);
  std::vector<std::unique_ptr<HttpHeaderT>> headers;
  for (const auto& [name, content] : value.get_object()) {
    auto& header = headers.emplace_back(std::make_unique<HttpHeaderT>());
    header->name = name;
    if (!content.is_string()) return invalid(field, "the value of {} must be a string", quote(name));
    header->value = content.get_string();
  }
  return headers;
}

Admitted<std::vector<std::uint16_t>> read_statuses(std::string_view field, const json::value& value) {
  if (!value.is_array()) return wrong_type(field, "an array of statuses, such as [200, 404]", value);
  std::vector<std::uint16_t> statuses;
  for (const json::value& element : value.get_array()) {
    RETICK_LET(status, read_number(field, element));
    statuses.push_back(static_cast<std::uint16_t>(std::clamp<std::int64_t>(status, 0, UINT16_MAX)));
  }
  return statuses;
}

Admitted<std::unique_ptr<HttpCallT>> read_http(const json::value& value) {
  if (value.is_string()) return read_http(json::object{{"url", value}});
  if (!value.is_object()) return wrong_type("http", "a URL, or an object with a url", value);
  RETICK_LET(fields, Fields::of(value, kHttpKeys, "http."));
  auto call = std::make_unique<HttpCallT>();
  const auto fill = [&](std::string_view key, auto& member, auto read) -> Admitted<> {
    RETICK_LET(found, fields.or_empty(key, read));
    member = std::move(found);
    return {};
  };
  RETICK_TRY(fill("url", call->url, read_text));
  RETICK_TRY(fill("method", call->method, read_text));
  RETICK_TRY(fill("headers", call->headers, read_headers));
  RETICK_TRY(fill("body", call->body, read_text));
  RETICK_TRY(fill("accept", call->accept, read_statuses));
  RETICK_TRY(fill("ca_file", call->ca_file, read_text));
  RETICK_TRY(fill("insecure", call->insecure, read_flag));
  return call;
}

Admitted<JobSetting::Value> read_value(const JobKey& key, const json::value& value) {
  using enum JobKey::Type;
  if (value.is_null()) return JobSetting::Value();
  if (key.type == flag) return read_flag(key.name, value);
  if (key.type == number) return read_number(key.name, value);
  if (key.type == http) return read_http(value);
  if (key.type == names) {
    if (value.is_string()) return std::vector{std::string(value.get_string())};
    return value.is_array() ? read_texts(key.name, value) : wrong_type(key.name, "a name or an array of names", value);
  }
  if (!value.is_string() && key.type == duration) return wrong_type(key.name, R"(a string such as "90s")", value);
  if (!value.is_string() && key.type == time) {
    return wrong_type(key.name, R"(a string such as "2030-01-05T02:00:00Z")", value);
  }
  return read_text(key.name, value);
}

}  // namespace

Admitted<JobSettings> read_job_settings(const json::value& job) {
  if (!job.is_object()) return invalid("", "a job {}", wrong_type("", "an object", job).error().message);
  JobSettings settings;
  for (const auto& member : job.get_object()) {
    const std::string_view name = member.key();
    if (std::ranges::find(kReadOnlyKeys, name) != kReadOnlyKeys.end()) continue;
    RETICK_LET(key, job_key(name));
    RETICK_LET(value, read_value(*key, member.value()));
    settings.push_back({key, std::move(value)});
  }
  return settings;
}

Admitted<std::vector<NewJob>> read_new_jobs(std::span<const json::value> jobs, Instant now) {
  std::vector<NewJob> prepared;
  prepared.reserve(std::min(jobs.size(), kJobsInBodyMax));
  for (const json::value& value : jobs) {
    auto settings = read_job_settings(value);
    if (!settings) return at_index(prepared.size(), settings.error());
    auto job = prepare_job(std::move(*settings), now);
    if (!job) return at_index(prepared.size(), job.error());
    prepared.push_back(std::move(*job));
  }
  return prepared;
}

}  // namespace retick::api
