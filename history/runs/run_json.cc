#include "history/runs/run_json.h"

#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "base/utf8.h"
#include "schemas/placeholders.h"

namespace retick::history {
namespace {

namespace json = boost::json;

json::value time_json(Instant time) { return time == kNever ? json::value() : json::value(format_instant(time)); }

template <typename T>
json::value only_if(bool known, const T& value) {
  return known ? json::value(value) : json::value();
}

Instant start_of(const RunResult& result) {
  const Micros started{result.reported.started_us()};
  return started > Micros{0} ? Instant{std::chrono::floor<Millis>(started)} : kNever;
}

JsonObject late_result_json(const RunResult& result) {
  return {{"status", EnumNameStatus(result.reported.status())}, {"message", result.message},
          {"exit_code", result.reported.exit_code()},           {"started", time_json(start_of(result))},
          {"duration_ms", result.reported.duration_ms()},       {"received", format_instant(result.received)}};
}

}  // namespace

Seq definition_seq(const RunStory& run) {
  if (run.dispatch != 0) return run.dispatch;
  return run.closing != 0 ? run.closing : kLastSeq;
}

std::string param_of(const TriggerStory& trigger, const RunStory& run, Catalog& catalog) {
  const Definition* definition = catalog.job(trigger.job).definition_at(definition_seq(run));
  if (definition == nullptr) return {};
  const Action* action = trigger.param.empty() ? definition->action() : text_as<Action>(trigger.param.view());
  const std::string_view param = action != nullptr ? view(action->param()) : "";
  if (!may_have_placeholders(param)) return to_utf8(param);
  const Zone& zone = *catalog.zone_at(view(definition->spec().zone()), definition_seq(run));
  return to_utf8(expand_placeholders(param, trigger.planned, zone.offset_at(trigger.planned)));
}

std::string message_of(const RunStory& run) {
  if (run.result) return run.result->message;
  if (run.closing == 0) return {};
  return fmt::format("{} because {}",
                     run.dispatch == 0 && run.status != Status::lost ? "never started" : "no result came",
                     explain_reason(run.reason, run.blocker));
}

std::string explain_reason(Reason reason, RunId blocker) {
  const std::string rival = blocker == RunId::none ? "another run" : fmt::format("run {}", std::to_underlying(blocker));
  // clang-format off
  switch (reason) {
    case Reason::server_down:        return "the server was down";
    case Reason::server_stalled:     return "the server was stalled";
    case Reason::journal_stalled:    return "the journal could not be written";
    case Reason::journal_failed:     return "the journal had failed";
    case Reason::restored:           return "the journal was restored, and its end is lost";
    case Reason::held:               return "all jobs were held after a restore";
    case Reason::clock_step:         return "the clock stepped";
    case Reason::overloaded:         return "the server was overloaded";
    case Reason::no_executor:        return "no executor was available";
    case Reason::executors_busy:     return "every executor that could take it was full";
    case Reason::pool_full:          return "its trigger pool was full of unanswered dispatches";
    case Reason::overlap:            return rival + " of the job had not ended";
    case Reason::queue_full:         return "the job's queue was full behind " + rival;
    case Reason::replaced:           return "a later run replaced it";
    case Reason::retry_delay:        return "its retry delay had not passed";
    case Reason::edited:             return "the job's schedule was edited";
    case Reason::paused:             return "the job was paused";
    case Reason::group_paused:       return "the job's group was paused";
    case Reason::removed:            return "the job was removed";
    case Reason::killed:             return "it was killed";
    case Reason::timed_out:          return "it ran past its timeout";
    case Reason::unstoppable:        return "it was told to end and its executor never reported that it had";
    case Reason::executor_expired:   return "its executor went silent";
    case Reason::executor_restarted: return "its executor restarted";
    case Reason::executor_forgot:    return "its executor no longer knew of it";
    case Reason::disconnected:       return "its executor disconnected before answering";
    case Reason::withheld:           return "it was held back while the journal could not be written";
    case Reason::not_received:       return "its executor never received it";
    case Reason::no_answer:          return "its executor did not answer the request";
    case Reason::no_sign:            return "no answer to its dispatch is on record, and its executor showed no sign of it";
    case Reason::declined:           return "each executor that was asked said that it was busy with this job";
    default:                         return {};
  }
  // clang-format on
}

JsonObject run_json(const TriggerStory& trigger, const RunStory& run, Catalog& catalog,
                    const json::storage_ptr& memory) {
  const Names names = catalog.names_at(definition_seq(run));
  const bool was_sent = run.dispatch != 0;
  const event::Reported reported = run.result ? run.result->reported : event::Reported();
  return {{{"id", std::to_underlying(run.id)},
           {"job", names.of(trigger.job)},
           {"due", format_instant(trigger.due)},
           {"planned", format_instant(trigger.planned)},
           {"status", EnumNameStatus(run.status)},
           {"reason", only_if(run.reason != Reason::none, EnumNameReason(run.reason))},
           {"message", message_of(run)},
           {"param", param_of(trigger, run, catalog)},
           {"attempt", run.attempt},
           {"shard", run.shard},
           {"shards", run.shards},
           {"trigger", std::to_underlying(trigger.id)},
           {"cause", EnumNameCause(trigger.cause)},
           {"account", only_if(!trigger.account.empty(), trigger.account)},
           {"outcome", only_if(trigger.outcome != Status::none, EnumNameStatus(trigger.outcome))},
           {"executor", was_sent ? json::value(names.of(run.executor)) : json::value()},
           {"blocker", only_if(run.blocker != RunId::none, std::to_underlying(run.blocker))},
           {"exit_code", only_if(run.result.has_value(), reported.exit_code())},
           {"triggered", time_json(run.opened)},
           {"dispatched", time_json(run.dispatched)},
           {"sent", time_json(run.sent)},
           {"acknowledged", time_json(run.acknowledged)},
           {"started", time_json(run.result ? start_of(*run.result) : kNever)},
           {"ended", time_json(run.ended)},
           {"late_ms", run.left() != kNever ? json::value((run.left() - trigger.due).count()) : json::value()},
           {"duration_ms", only_if(run.result.has_value(), reported.duration_ms())},
           {"late_result", run.late_result ? json::value(late_result_json(*run.late_result)) : json::value()},
           {"contradiction", run.contradiction ? json::value(late_result_json(*run.contradiction)) : json::value()},
           {"beginning_pruned", run.opened == kNever}},
          memory};
}

}  // namespace retick::history
