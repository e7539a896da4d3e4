// The frames that the server sends to an executor. Each is valid until the next is made.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "schemas/wire_generated.h"

namespace retick {

inline const JobSpec& spec_of(const DispatchOrder& order) { return *flatbuffers::GetRoot<JobSpec>(order.spec.data()); }
// The run's parameter with its placeholders expanded, unless that is the action's as it stands.
std::optional<std::string> replaced_param(const State& state, const DispatchOrder& order);

// What waits to go to one executor.
struct Outbox {
  struct Read {
    std::uint64_t request = 0;
    RunId run{};
    std::uint64_t offset = 0;
    std::uint32_t size_max = 0;
  };

  std::vector<RunId> settled;
  std::deque<DispatchOrder> dispatches;
  std::vector<wire::Stop> stops;
  std::vector<Read> reads;
  bool released = false;
  Seq last_taken = 0;  // The number of the last dispatch that went into a frame.

  bool empty() const { return settled.empty() && dispatches.empty() && stops.empty() && reads.empty() && !released; }
};

class FrameWriter {
 public:
  ByteView welcome(std::uint64_t journal, Seq mark, Millis heartbeat);
  ByteView refusal(std::string_view message, bool retry);

  // Takes as much from the outbox as makes a frame of reasonable size. Stops and the release wait for the
  // dispatches before them.
  ByteView orders(const State& state, Outbox& outbox);

 private:
  flatbuffers::Offset<wire::Dispatch> dispatch(const State& state, const DispatchOrder& order);
  flatbuffers::Offset<flatbuffers::Vector<flatbuffers::Offset<wire::ParentResult>>> parents(
      const State& state, std::span<const ShardReport> reports);
  flatbuffers::Offset<flatbuffers::String> string(std::string_view text);

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<flatbuffers::Offset<wire::Dispatch>> dispatches_;
};

}  // namespace retick
