#include <boost/json/serialize.hpp>

#include "server/api/handlers.h"
#include "server/replay/desk.h"
#include "server/replay/spec_change.h"

namespace retick::api {
namespace {

// `ask(query)` gives the body, on one of the workers.
template <typename Ask>
Admitted<> answer_replay(Call& call, Workers& (ReplayDesk::*workers)(), Ask ask,
                         std::string_view content_type = "application/json") {
  ReplayDesk& desk = call.services.replay;
  ReplayQuery query = desk.query(call.request.query);
  return call.prepare_on((desk.*workers)(),
                         [ask = std::move(ask), content_type, query = std::move(query)](Call&) -> Call::Step {
                           return [content_type, body = ask(query)](Call& same) mutable {
                             if (!body) return same.refuse(body.error());
                             return same.reply({.content_type = std::string(content_type), .body = std::move(*body)});
                           };
                         });
}

Answer<std::string> serialized(const Answer<JsonObject>& answer) {
  RETICK_TRY(answer);
  return json::serialize(*answer) + '\n';
}

template <auto kAsk>
Admitted<> get_replay_look(Call& call) {
  return answer_replay(call, &ReplayDesk::for_looks, [](const ReplayQuery& query) { return serialized(kAsk(query)); });
}

Admitted<> get_replay_steps(Call& call) {
  return answer_replay(call, &ReplayDesk::for_passes,
                       [](const ReplayQuery& query) { return serialized(replay_steps(query)); });
}

Admitted<> get_replay_verify(Call& call) { return answer_replay(call, &ReplayDesk::for_passes, verify_apart); }

Admitted<> get_replay_export(Call& call) {
  return answer_replay(call, &ReplayDesk::for_passes, export_bytes, "application/octet-stream");
}

Admitted<> post_job_what_if(Call& call) {
  RETICK_LET(change, read_spec_change(*call.body, call.admission->now()));
  call.request.query.emplace_back("job", call.names[0]);
  return answer_replay(call, &ReplayDesk::for_passes,
                       [change](const ReplayQuery& query) { return serialized(replay_what_if(query, change)); });
}

constexpr std::array kReplayRoutes{
    Route{Front::api,
          "GET",
          "/api/v1/replay/state",
          get_replay_look<replay_state>,
          {Role::admin, all_groups},
          "at seq job group zone limit"},
    Route{Front::api,
          "GET",
          "/api/v1/replay/diff",
          get_replay_look<replay_diff>,
          {Role::admin, all_groups},
          "from to job group zone limit"},
    Route{Front::api,
          "GET",
          "/api/v1/replay/steps",
          get_replay_steps,
          {Role::admin, all_groups},
          "job from to zone limit"},
    Route{Front::api,
          "GET",
          "/api/v1/replay/verify",
          get_replay_verify,
          {Role::admin, all_groups},
          "since until from to zone"},
    Route{Front::api,
          "GET",
          "/api/v1/replay/export",
          get_replay_export,
          {Role::admin, all_groups},
          "since until from to zone redact"},
    Route{Front::api,
          "POST",
          "/api/v1/jobs/*/what-if",
          post_job_what_if,
          {Role::admin, all_groups},
          "since until zone assume_duration assume_result limit",
          kBody},
};

}  // namespace

std::span<const Route> replay_routes() { return kReplayRoutes; }

}  // namespace retick::api
