// The scheduler as a pure state machine: no clock, I/O, thread, locale or float.
//
// The same state and inputs give the same decisions, byte for byte, however the state was reached: by running, by
// applying a journal or by loading a snapshot. Server, replay and tests all link this one engine.
#pragma once

#include <memory>
#include <vector>

#include "engine/state/state.h"
#include "schemas/event_list.h"

namespace retick {

// All that is needed to send a run, as it was when the dispatch was decided.
struct DispatchOrder {
  Seq number = 0;
  RunId run{};
  JobId job{};
  ExecutorId executor{};
  Cause cause = Cause::slot;
  std::uint16_t attempt = 1;
  std::uint16_t shard = 0;
  std::uint16_t shards = 1;
  Instant due;
  Bytes spec;
  Text action;
  Text param;  // An Action whose parameter replaces that of `action`.
  std::vector<ShardReport> parents;
};

struct StopOrder {
  RunId run{};
  ExecutorId executor{};
  Reason reason = Reason::none;
};

// What must leave the process, but only once the events behind it are durable.
struct Orders {
  std::vector<DispatchOrder> dispatches;
  std::vector<StopOrder> stops;
  std::vector<GroupId> xxl_groups;  // Those whose executors may now be others.
};

// When the next Tick has something to decide: now, or when either clock gets there. An earlier Tick is harmless.
struct Wake {
  bool now = false;
  Instant wall = kNever;
  Elapsed deadline = kNoDeadline;
};

// Whether an executor may report it.
constexpr bool is_result(Status status) { return status >= Status::succeeded && status <= Status::lost; }

class Context;

class Engine {
 public:
  explicit Engine(State state);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  // Applies the input and all that it leads the engine to decide, and adds them to events().
  void step(const Event& input);

  const State& state() const;
  Wake wake() const;

  // What has happened since the last begin_batch().
  const EventBuffer& events() const;
  Orders& orders();
  void begin_batch();

  // The runs that were sent to this executor and are still open, in order.
  std::vector<RunId> runs_on(ExecutorId executor) const;

 private:
  std::unique_ptr<Context> context_;
};

}  // namespace retick
