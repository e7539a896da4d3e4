#include "server/xxl/executors/requests.h"

#include <boost/json/serializer.hpp>
#include <fmt/format.h>

#include <array>

#include "server/commands/admission.h"
#include "server/sessions/frames.h"

namespace retick::xxl {
namespace {

void add_number(std::string& body, std::string_view before, std::integral auto number) {
  const fmt::format_int digits(number);
  body.append(before).append(digits.data(), digits.size());
}

void add_text(std::string& body, std::string_view before, std::string_view text) {
  body.append(before);
  if (text.empty()) {
    body.append("\"\"");
    return;
  }
  boost::json::serializer serializer;
  serializer.reset(boost::json::string_view(text));
  for (std::array<char, 1024> piece; !serializer.done();) body.append(serializer.read(piece.data(), piece.size()));
}

std::string_view glue_type(const Action& action) {
  if (action.kind() == ActionKind::handler) return "BEAN";
  switch (action.kind() == ActionKind::script ? action.language() : Language::shell) {
    case Language::python:
      return "GLUE_PYTHON";
    case Language::python2:
      return "GLUE_PYTHON2";
    case Language::node:
      return "GLUE_NODEJS";
    case Language::php:
      return "GLUE_PHP";
    case Language::powershell:
      return "GLUE_POWERSHELL";
    case Language::groovy:
      return "GLUE_GROOVY";
    case Language::shell:
      break;
  }
  return "GLUE_SHELL";
}

// A retry waits its turn: it can arrive while the executor is still sending the callback of the attempt before it.
std::string_view block_strategy(const JobSpec& spec, std::uint16_t attempt) {
  if (attempt == 1 && spec.overlap() == Overlap::skip) return "DISCARD_LATER";
  if (attempt == 1 && spec.overlap() == Overlap::replace) return "COVER_EARLY";
  return "SERIAL_EXECUTION";
}

std::int64_t timeout_seconds(const JobSpec& spec) {
  return std::chrono::ceil<std::chrono::seconds>(Millis{spec.timeout_ms()}).count();
}

}  // namespace

void write_run(std::string& body, const State& state, const DispatchOrder& order) {
  const JobSpec& spec = spec_of(order);
  const Action& action = action_in(order.action);
  const bool is_bean = action.kind() == ActionKind::handler;
  const std::optional<std::string> param = replaced_param(state, order);
  body.clear();
  add_number(body, R"({"jobId":)", std::to_underlying(order.job));
  add_text(body, R"(,"executorHandler":)", is_bean ? view(action.source()) : "");
  add_text(body, R"(,"executorParams":)", param ? *param : view(action.param()));
  body.append(R"(,"executorBlockStrategy":")").append(block_strategy(spec, order.attempt));
  add_number(body, R"(","executorTimeout":)", timeout_seconds(spec));
  add_number(body, R"(,"logId":)", std::to_underlying(order.run));
  add_number(body, R"(,"logDateTime":)", to_ms(order.due));
  body.append(R"(,"glueType":")").append(glue_type(action));
  add_text(body, R"(","glueSource":)", is_bean ? "" : view(action.source()));
  add_number(body, R"(,"glueUpdatetime":)", action.script_stamp_ms());
  add_number(body, R"(,"broadcastIndex":)", order.shard);
  add_number(body, R"(,"broadcastTotal":)", order.shards);
  body.push_back('}');
}

std::string job_request(JobId job) { return fmt::format(R"({{"jobId":{}}})", std::to_underlying(job)); }

std::string log_request(RunId run, Instant planned, std::int64_t from_line) {
  return fmt::format(R"({{"logId":{0},"logDateTim":{1},"logDateTime":{1},"fromLineNum":{2}}})", std::to_underlying(run),
                     to_ms(planned), from_line);
}

}  // namespace retick::xxl
