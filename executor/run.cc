#include "executor/run.h"

#include <algorithm>

#include "base/utf8.h"
#include "schemas/flat.h"

namespace retick::executor {

void RunOrder::assign(std::uint64_t journal, const wire::Dispatch& dispatch) {
  key = {journal, dispatch.run()};
  job = dispatch.job();
  job_name = view(dispatch.job_name());
  due = instant(dispatch.due_ms());
  utc_offset = std::chrono::seconds{dispatch.utc_offset_s()};
  attempt = dispatch.attempt();
  shard = dispatch.shard();
  shards = dispatch.shards();
  timeout = std::clamp(Millis{dispatch.timeout_ms()}, Millis{0}, kWaitMax);

  const ByteView bytes = view(dispatch.action());
  action_bytes.assign(bytes.begin(), bytes.end());
  const auto* verified = verified_root<Action>(action_bytes);
  if (verified == nullptr) action_bytes.clear();
  param = view(dispatch.param() == nullptr && verified != nullptr ? verified->param() : dispatch.param());

  parents.clear();
  for (const wire::ParentResult* parent : tables(dispatch.parents())) {
    parents.push_back({to_utf8(view(parent->job())), std::to_underlying(parent->run()), parent->shard(),
                       to_utf8(view(parent->message()))});
  }
}

std::string with_detail(std::string_view summary, std::string_view detail) {
  return detail.empty() ? std::string(summary) : fmt::format("{}: {}", summary, detail);
}

std::string_view trim_end(std::string_view text) { return text.substr(0, text.find_last_not_of(" \t\r\n") + 1); }

}  // namespace retick::executor
