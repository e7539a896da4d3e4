#include "server/sessions/frames.h"

#include "schemas/placeholders.h"

namespace retick {
namespace {

constexpr std::size_t kFrameBytes = 256 << 10;
// Parents' results past this size are left out of a dispatch, which must fit one frame.
constexpr std::size_t kParentBytesMax = 16 << 20;

std::chrono::seconds utc_offset(const State& state, const JobSpec& spec, Instant time) {
  const auto zone = state.zones.find(view(spec.zone()));
  return zone != state.zones.end() ? zone->second->offset_at(time) : std::chrono::seconds{0};
}

std::string_view param_of(const Text& action) {
  return action.bytes().empty() ? "" : view(flatbuffers::GetRoot<Action>(action.bytes().data())->param());
}

std::string_view message_of(const Text& report) {
  return report.bytes().empty() ? "" : view(flatbuffers::GetRoot<Report>(report.bytes().data())->message());
}

}  // namespace

std::optional<std::string> replaced_param(const State& state, const DispatchOrder& order) {
  const std::string_view typed = param_of(order.param.empty() ? order.action : order.param);
  if (order.param.empty() && !may_have_placeholders(typed)) return std::nullopt;
  return expand_placeholders(typed, order.due, utc_offset(state, spec_of(order), order.due));
}

flatbuffers::Offset<flatbuffers::String> FrameWriter::string(std::string_view text) {
  return builder_.CreateString(text.empty() ? "" : text.data(), text.size());
}

ByteView FrameWriter::welcome(std::uint64_t journal, Seq mark, Millis heartbeat) {
  builder_.Clear();
  const auto body = wire::CreateWelcome(builder_, journal, mark, static_cast<std::uint32_t>(heartbeat.count()));
  builder_.Finish(wire::CreateDownstream(builder_, body));
  return view(builder_);
}

ByteView FrameWriter::refusal(std::string_view message, bool retry) {
  builder_.Clear();
  const auto body = wire::CreateRefusal(builder_, string(message), retry);
  builder_.Finish(wire::CreateDownstream(builder_, 0, body));
  return view(builder_);
}

flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<wire::ParentResult>>> FrameWriter::parents(
    const State& state, std::span<const ShardReport> reports) {
  if (reports.empty()) return 0;
  const std::size_t size_max = builder_.GetSize() + kParentBytesMax;
  std::vector<flatbuffers::Offset<wire::ParentResult>> results;
  for (const ShardReport& given : reports) {
    if (builder_.GetSize() > size_max) break;
    const Job* parent = state.jobs.find(given.job);
    const auto name = string(parent != nullptr ? parent->name() : "");
    results.push_back(
        wire::CreateParentResult(builder_, name, given.run, given.shard, string(message_of(given.report))));
  }
  return builder_.CreateVector(results);
}

flatbuffers::Offset<wire::Dispatch> FrameWriter::dispatch(const State& state, const DispatchOrder& order) {
  const JobSpec& spec = spec_of(order);
  const std::chrono::seconds offset = utc_offset(state, spec, order.due);
  const std::optional<std::string> replaced = replaced_param(state, order);
  const auto param = replaced ? string(*replaced) : 0;
  const auto name = string(view(spec.name()));
  const auto action = embed(builder_, order.action.bytes());
  const auto given = parents(state, order.parents);
  return wire::CreateDispatch(builder_, order.number, order.run, order.job, name, order.cause, to_ms(order.due),
                              static_cast<std::int32_t>(offset.count()), order.attempt, order.shard, order.shards,
                              spec.timeout_ms(), action, param, given);
}

ByteView FrameWriter::orders(const State& state, Outbox& outbox) {
  builder_.Clear();
  dispatches_.clear();
  for (; !outbox.dispatches.empty() && builder_.GetSize() < kFrameBytes; outbox.dispatches.pop_front()) {
    dispatches_.push_back(dispatch(state, outbox.dispatches.front()));
    outbox.last_taken = outbox.dispatches.front().number;
  }
  const bool all_dispatched = outbox.dispatches.empty();
  std::vector<flatbuffers::Offset<wire::ReadOutput>> reads;
  for (const Outbox::Read& read : std::exchange(outbox.reads, {})) {
    reads.push_back(wire::CreateReadOutput(builder_, read.request, read.run, read.offset, read.size_max));
  }

  const auto dispatches = dispatches_.empty() ? 0 : builder_.CreateVector(dispatches_);
  const auto settled = outbox.settled.empty() ? 0 : builder_.CreateVector(outbox.settled.data(), outbox.settled.size());
  outbox.settled.clear();
  const bool stops_go = all_dispatched && !outbox.stops.empty();
  const auto stops = stops_go ? builder_.CreateVectorOfStructs(std::exchange(outbox.stops, {})) : 0;
  const bool released = all_dispatched && std::exchange(outbox.released, false);
  const auto body = wire::CreateOrders(builder_, settled, dispatches, stops,
                                       reads.empty() ? 0 : builder_.CreateVector(reads), released);
  builder_.Finish(wire::CreateDownstream(builder_, 0, 0, body));
  return view(builder_);
}

}  // namespace retick
