#include "tests/world/replays.h"

#include "engine/engine.h"
#include "engine/snapshot/codec.h"
#include "engine/state/apply.h"
#include "journal/batch.h"
#include "tests/support/must.h"

namespace retick {
namespace {

bool same(const State& left, const State& right) {
  return std::ranges::equal(
      snapshot_of(left.cut()), snapshot_of(right.cut()),
      [](const Bytes& one, const Bytes& other) { return as_chars(one.view()) == as_chars(other.view()); });
}

bool decides_the_same(Engine& engine, const Batch& batch, JournalHead head) {
  engine.begin_batch();
  batch.events.for_each([&](const Event& event) {
    if (is_input(event.kind)) engine.step(event);
  });
  BatchEncoder().encode(engine.events().list(), batch.header.epoch, head);
  return head == batch.header.head();
}

}  // namespace

std::vector<Bytes> snapshot_of(const StateCut& cut) {
  std::vector<Bytes> chunks;
  must(encode_snapshot(cut, [&](ByteView chunk) -> Result<> {
    chunks.emplace_back(chunk);
    return {};
  }));
  return chunks;
}

State state_of(std::span<const Bytes> snapshot) {
  std::size_t read = 0;
  return must(decode_snapshot(
      [&]() -> Result<ByteView> { return read < snapshot.size() ? snapshot[read++].view() : ByteView(); }));
}

State caught_up(State state, std::span<const Bytes> batches) {
  for (const Bytes& stored : batches) {
    if (BatchHeader::of(stored.view()).last() <= state.seq) continue;
    must(Batch::decode(stored.view())).events.for_each([&](const Event& event) { apply(state, event); });
  }
  return state;
}

Result<> check_replay(std::span<const Bytes> batches, std::size_t snapshots) {
  Engine from_start{State()};
  Engine from_snapshot{State()};
  State applied;
  JournalHead head;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const Batch batch = must(Batch::decode(batches[index].view()));
    const std::size_t stride = 1 + (batches.size() * (1 + applied.jobs.size() / 20)) / snapshots;
    if (index % stride == 0) from_snapshot = Engine(state_of(snapshot_of(applied.cut())));
    if (!decides_the_same(from_start, batch, head)) {
      return fail("the batch from event {} is decided otherwise", batch.header.first);
    }
    if (!decides_the_same(from_snapshot, batch, head)) {
      return fail("after a snapshot, the batch from event {} is decided otherwise", batch.header.first);
    }
    batch.events.for_each([&](const Event& event) { apply(applied, event); });
    head = batch.header.head();
  }
  if (!same(applied, from_start.state()) || !same(applied, from_snapshot.state())) {
    return fail("applying the events leads to another state than deciding them");
  }
  return {};
}

}  // namespace retick
