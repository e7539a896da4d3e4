#include <boost/json/serialize.hpp>

#include <limits>

#include "base/quote.h"
#include "base/utf8.h"
#include "history/audit/format.h"
#include "server/api/ask_history.h"
#include "server/api/handlers.h"
#include "server/api/page.h"
#include "server/commands/job_control.h"
#include "server/sessions/executor_sessions.h"
#include "server/xxl/executors/gateway.h"

namespace retick::api {
namespace {

constexpr std::uint32_t kOutputPieceMax = 1 << 20;

template <typename Query>
Admitted<> answer_query(Call& call, Answer<JsonObject> (History::*method)(const Query&) const) {
  auto query = Query::parse(call.request.query, wall_instant(system_clock()));
  if (!query) return call.refuse(query.error());
  const auto ask = [method, query = std::move(*query)](const History& history) -> Answer<std::string> {
    RETICK_LET(answer, (history.*method)(query));
    return json::serialize(answer) + '\n';
  };
  return ask_history(call, ask,
                     [](Call& same, std::string text) { return same.reply(json_response(200, std::move(text))); });
}

Admitted<RunId> run_id_of(const Call& call) {
  const auto id = parse_run_id("id", call.names[0]);
  if (!id) return invalid("id", "{}", id.error().message);
  return *id;
}

// The history knows the group of a run that has ended, and shows only those that the caller sees.
Admitted<GroupId> run_in_path(const Call& call) {
  RETICK_LET(id, run_id_of(call));
  const State& state = call.state();
  if (const Run* run = state.runs.find(id)) {
    const Executor* executor = run->sent() ? state.executors.find(run->executor) : nullptr;
    return executor != nullptr ? executor->group : state.jobs[run->job].spec().group();
  }
  const Trigger* trigger = state.triggers.find(id);
  return trigger != nullptr ? state.jobs[trigger->job].spec().group() : kSomeGroup;
}

struct Output {
  std::string_view source = "none";
  std::uint64_t offset = 0;
  OutputPiece piece;
  std::string absence;  // Why there is none, if an XXL-JOB executor was asked.
};

Admitted<> reply_with(Call& call, Output output) {
  http::Pairs headers{{"Retick-Offset", std::to_string(output.offset)},
                      {"Retick-Size", std::to_string(output.piece.size)},
                      {"Retick-Ended", output.piece.ended ? "true" : "false"},
                      {"Retick-Source", std::string(output.source)}};
  if (!output.absence.empty()) headers.emplace_back("Retick-Absence", output.absence);
  return call.reply({.headers = std::move(headers),
                     .content_type = "application/octet-stream",
                     .body = std::move(output.piece.bytes)});
}

// What the journal alone can say. Only a report makes an empty output a complete one.
Output journalled(const RunOutput& kept, bool reported, std::uint64_t offset) {
  if (!reported) return {.offset = offset, .piece = {.ended = kept.closed}};
  const std::uint64_t size = std::max<std::uint64_t>(kept.size, kept.tail.size());
  const std::uint64_t tail_offset = size - kept.tail.size();
  offset = std::max(offset, tail_offset);
  return {"journal", offset, {kept.tail.substr(std::min(offset, size) - tail_offset), size, true}};
}

Admitted<> ask_xxl_executor(Call& call, RunId run, std::uint64_t offset, Output fallback) {
  call.services.gateway.read_output(
      run, offset,
      [self = call.shared_from_this(), offset, output = std::move(fallback)](Result<OutputPiece> piece) mutable {
        if (piece) {
          output = {"executor", offset, std::move(*piece)};
        } else {
          output.absence = piece.error().message;
        }
        self->run([&](Call& same) { return reply_with(same, std::move(output)); });
      });
  return {};
}

Admitted<> ask_executor(Call& call, ExecutorId executor, RunId run, std::uint64_t offset, Output fallback) {
  if (executor == ExecutorId::none) return reply_with(call, std::move(fallback));
  if (call.services.gateway.serves(executor)) return ask_xxl_executor(call, run, offset, std::move(fallback));
  call.services.sessions.read_output(executor, run, offset, kOutputPieceMax,
                                     [self = call.shared_from_this(), offset,
                                      fallback = std::move(fallback)](std::optional<OutputPiece> piece) mutable {
                                       Output output =
                                           piece ? Output{"executor", offset, std::move(*piece)} : std::move(fallback);
                                       self->run([&](Call& same) { return reply_with(same, std::move(output)); });
                                     });
  return {};
}

Admitted<> get_runs(Call& call) { return answer_query(call, &History::runs); }
Admitted<> get_missed(Call& call) { return answer_query(call, &History::missed); }
Admitted<> get_audit_digest(Call& call) { return answer_query(call, &History::digest); }

// Empty if the request lacks it.
std::string query_value(const Call& call, std::string_view name) {
  const auto found = std::ranges::find(call.request.query, name, &http::Pairs::value_type::first);
  return found != call.request.query.end() ? found->second : "";
}

// Pages can be joined into one file as they are, so the cursors go into headers.
http::Response audit_lines(const json::object& page, AuditFormat format, bool is_first, std::string_view zone) {
  http::Response response{.headers = {{"Retick-Follow", std::string(page.at("follow").as_string())}},
                          .content_type = std::string(media_type(format)),
                          .body = is_first ? audit_opening(format) : ""};
  if (const json::string* next = page.at("next").if_string()) response.headers.emplace_back("Retick-Next", *next);
  for (const json::value& event : page.at("items").as_array())
    response.body += audit_line(format, event.as_object(), zone);
  return response;
}

Admitted<> get_audit(Call& call) {
  const std::string name = query_value(call, "format");
  std::erase_if(call.request.query, [](const auto& field) { return field.first == "format"; });
  if (name.empty() || name == "json") return answer_query(call, &History::audit);
  const std::optional<AuditFormat> format = audit_format_named(name);
  if (!format) return invalid("format", "{} is not a format; use json, jsonl, csv or text", quote(name));
  auto query = AuditQuery::parse(call.request.query, wall_instant(system_clock()));
  if (!query) return call.refuse(query.error());
  const auto ask = [format = *format, query = std::move(*query), zone = query_value(call, "zone"),
                    is_first = query_value(call, "cursor").empty()](const History& history) -> Answer<http::Response> {
    RETICK_LET(page, history.audit(query));
    return audit_lines(page, format, is_first, zone.empty() ? "UTC" : zone);
  };
  return ask_history(call, ask, [](Call& same, http::Response response) { return same.reply(std::move(response)); });
}

Admitted<> get_job_why(Call& call) {
  const bool is_range = !query_value(call, "since").empty() || !query_value(call, "until").empty();
  if (is_range && !query_value(call, "at").empty()) return invalid("at", "give at, or since and until, but not both");
  call.request.query.emplace_back("job", call.names[0]);
  return is_range ? answer_query(call, &History::slots) : answer_query(call, &History::why);
}

Admitted<> get_run(Call& call) {
  RETICK_LET(id, run_id_of(call));
  return ask_history(
      call, [id](const History& history) { return history.run(id); },
      [id](Call& same, json::object run) {
        if (const RunProgress* progress = same.services.sessions.progress(id)) {
          run["progress"] = {{"percent", progress->percent}, {"note", to_utf8(progress->note)}};
        }
        return same.reply(200, shown(std::move(run)));
      });
}

Admitted<> post_run_kill(Call& call) {
  RETICK_LET(id, run_id_of(call));
  RETICK_LET(job, kill_run(*call.admission, id));
  return call.reply(202, shown({{"id", std::to_underlying(id)}, {"job", job}}));
}

Admitted<> get_run_output(Call& call) {
  RETICK_LET(id, run_id_of(call));
  RETICK_LET(number, number_parameter(call, "offset", 0, 0, std::numeric_limits<std::int64_t>::max()));
  const auto offset = static_cast<std::uint64_t>(number);
  if (const Run* open = call.state().runs.find(id)) {
    return ask_executor(call, open->sent() ? open->executor : ExecutorId::none, id, offset, {.offset = offset});
  }
  const auto ask = [id, offset](const History& history) -> Answer<std::pair<ExecutorId, Output>> {
    RETICK_LET(kept, history.output(id));
    bool reported = kept.size > 0;
    if (!reported && kept.closed && kept.executor != ExecutorId::none) {
      RETICK_LET(run, history.run(id));
      // An XXL-JOB executor reports neither its start nor its output.
      reported = run["status"] != "lost" && !run["started"].is_null();
    }
    return std::pair(kept.executor, journalled(kept, reported, offset));
  };
  return ask_history(call, ask, [id, offset](Call& same, std::pair<ExecutorId, Output> found) {
    return ask_executor(same, found.first, id, offset, std::move(found.second));
  });
}

constexpr std::array kHistoryRoutes{
    Route{Front::api,
          "GET",
          "/api/v1/jobs/*/why",
          get_job_why,
          {Role::viewer, some_group},
          "at since until zone fold limit cursor"},
    Route{Front::api,
          "GET",
          "/api/v1/missed",
          get_missed,
          {Role::viewer, some_group},
          "job group reason since until zone limit cursor"},
    Route{Front::api,
          "GET",
          "/api/v1/runs",
          get_runs,
          {Role::viewer, some_group},
          "job status trigger since until zone limit cursor"},
    Route{Front::api, "GET", "/api/v1/runs/*", get_run, {Role::viewer, some_group}},
    Route{Front::api, "POST", "/api/v1/runs/*/kill", post_run_kill, {Role::operate, run_in_path}},
    Route{Front::api, "GET", "/api/v1/runs/*/output", get_run_output, {Role::viewer, run_in_path}, "offset"},
    Route{Front::api,
          "GET",
          "/api/v1/audit",
          get_audit,
          {Role::viewer, some_group},
          "job run kind account executor since until zone format limit cursor"},
    Route{Front::api,
          "GET",
          "/api/v1/audit/digest",
          get_audit_digest,
          {Role::viewer, all_groups},
          "since until zone check"},
};

}  // namespace

std::span<const Route> history_routes() { return kHistoryRoutes; }

}  // namespace retick::api
