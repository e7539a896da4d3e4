#include "tests/executor/peer.h"

#include "schemas/flat.h"

namespace retick {
namespace {

constexpr std::int64_t kDueMs = 1'803'830'400'000;

Ids ids_of(const flatbuffers::Vector<RunId>* runs) {
  Ids ids;
  for (const RunId run : view(runs)) ids.push_back(std::to_underlying(run));
  return ids;
}

HeardResult read_result(const wire::RunResult& result) {
  HeardResult heard{result.status(), result.exit_code(), result.duration_ms()};
  if (result.report() == nullptr) return heard;
  const auto* report = verified_root<Report>(view(result.report()));
  RETICK_CHECK(report != nullptr);
  heard.message = view(report->message());
  heard.tail = as_chars(view(report->output_tail()));
  heard.output_size = report->output_size();
  return heard;
}

}  // namespace

Bytes action_of(ActionKind kind, std::string source, Language language) {
  ActionT action;
  action.kind = kind;
  action.source = std::move(source);
  action.language = language;
  return pack(action);
}

void Peer::welcome(std::uint64_t journal, std::uint64_t mark, std::uint32_t heartbeat_ms) {
  finish(wire::CreateDownstream(builder_, wire::CreateWelcome(builder_, journal, mark, heartbeat_ms)));
}

void Peer::refuse(const std::string& message, bool retry) {
  finish(wire::CreateDownstream(builder_, 0, wire::CreateRefusalDirect(builder_, message.c_str(), retry)));
}

void Peer::dispatch(const std::vector<Job>& jobs) {
  std::vector<flatbuffers::Offset<wire::Dispatch>> dispatches;
  for (const Job& job : jobs) {
    std::vector<flatbuffers::Offset<wire::ParentResult>> parents;
    parents.reserve(job.parents.size());
    for (const ParentResult& parent : job.parents) {
      parents.push_back(wire::CreateParentResultDirect(builder_, parent.job.c_str(), RunId{parent.run}, parent.shard,
                                                       parent.message.c_str()));
    }
    dispatches.push_back(wire::CreateDispatch(
        builder_, job.number != 0 ? job.number : job.run, RunId{job.run}, JobId{5}, builder_.CreateString("payroll"),
        Cause::slot, kDueMs, 8 * 3600, 2, 1, 3, job.timeout_ms, embed(builder_, job.action.view()),
        job.param ? builder_.CreateString(*job.param) : 0, builder_.CreateVector(parents)));
  }
  send_orders(wire::CreateOrdersDirect(builder_, nullptr, &dispatches));
}

void Peer::settle(const Ids& runs) {
  std::vector<RunId> settled;
  for (const std::uint64_t run : runs) settled.push_back(RunId{run});
  send_orders(wire::CreateOrdersDirect(builder_, &settled));
}

void Peer::stop(std::uint64_t run, Reason reason) {
  const std::vector<wire::Stop> stops{{RunId{run}, reason}};
  send_orders(wire::CreateOrdersDirect(builder_, nullptr, nullptr, &stops));
}

void Peer::read(std::uint64_t request, std::uint64_t run, std::uint64_t offset) {
  const std::vector reads{wire::CreateReadOutput(builder_, request, RunId{run}, offset, 1U << 30U)};
  send_orders(wire::CreateOrdersDirect(builder_, nullptr, nullptr, nullptr, &reads));
}

void Peer::release() { send_orders(wire::CreateOrders(builder_, 0, 0, 0, 0, /*released=*/true)); }

void Peer::send_orders(flatbuffers::Offset<wire::Orders> orders) {
  finish(wire::CreateDownstream(builder_, 0, 0, orders));
}

void Peer::finish(flatbuffers::Offset<wire::Downstream> frame) {
  builder_.Finish(frame);
  link_->send(view(builder_));
  builder_.Clear();
}

void Peer::on_frame(ByteView frame) {
  frame_size_max = std::max(frame_size_max, frame.size());
  const auto* message = verified_root<wire::Upstream>(frame);
  RETICK_CHECK(message != nullptr && (message->hello() != nullptr) == !hello);
  if (const wire::Hello* said = message->hello()) {
    hello = {std::string(view(said->name())),
             std::string(view(said->group())),
             said->incarnation(),
             said->connection(),
             said->capacity(),
             said->leaving(),
             said->journal(),
             ids_of(said->held()),
             said->mark_incarnation(),
             said->mark()};
  } else {
    hear(*message->update());
  }
}

void Peer::hear(const wire::Update& update) {
  ++updates;
  leaving = leaving || update.leaving();
  for (const std::uint64_t run : ids_of(update.accepted())) accepted.push_back(run);
  for (const auto* result : tables(update.results())) {
    const bool first_on_this_connection =
        results.emplace(std::to_underlying(result->run()), read_result(*result)).second;
    RETICK_CHECK(first_on_this_connection);
  }
  for (const auto* report : tables(update.progress())) {
    progress[std::to_underlying(report->run())] = {report->percent(), std::string(view(report->note()))};
  }
  for (const auto* output : tables(update.outputs())) {
    outputs[output->request()] = {output->found(), std::string(as_chars(view(output->bytes()))), output->size(),
                                  output->ended()};
  }
}

}  // namespace retick
