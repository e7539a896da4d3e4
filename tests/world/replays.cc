#include "tests/world/replays.h"

#include "engine/snapshot/codec.h"
#include "engine/state/apply.h"
#include "tests/support/must.h"

namespace retick {
namespace {

constexpr std::size_t kSnapshotsMax = 100;

std::vector<Bytes> snapshot_of(const State& state) {
  std::vector<Bytes> chunks;
  RETICK_CHECK(encode_snapshot(state.cut(), [&](ByteView chunk) -> Result<> {
                 chunks.emplace_back(chunk);
                 return {};
               }).has_value());
  return chunks;
}

State reloaded(const State& state) {
  const std::vector<Bytes> chunks = snapshot_of(state);
  std::size_t read = 0;
  return decode_snapshot(
             [&]() -> Result<ByteView> { return read < chunks.size() ? chunks[read++].view() : ByteView(); })
      .value();
}

bool same(const State& left, const State& right) {
  return std::ranges::equal(snapshot_of(left), snapshot_of(right), [](const Bytes& one, const Bytes& other) {
    return as_chars(one.view()) == as_chars(other.view());
  });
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

testing::AssertionResult replays(const World& world) {
  const std::vector<Bytes>& batches = world.log.batches();
  Engine from_start{State()};
  Engine from_snapshot{State()};
  State applied;
  JournalHead head;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const Batch batch = must(Batch::decode(batches[index].view()));
    const std::size_t stride = 1 + (batches.size() * (1 + applied.jobs.size() / 20)) / kSnapshotsMax;
    if (index % stride == 0) from_snapshot = Engine(reloaded(applied));
    if (!decides_the_same(from_start, batch, head)) {
      return testing::AssertionFailure() << "the batch from event " << batch.header.first << " is decided otherwise";
    }
    if (!decides_the_same(from_snapshot, batch, head)) {
      return testing::AssertionFailure() << "after a snapshot, the batch from event " << batch.header.first
                                         << " is decided otherwise";
    }
    batch.events.for_each([&](const Event& event) { apply(applied, event); });
    head = batch.header.head();
  }
  if (!same(applied, from_start.state()) || !same(applied, from_snapshot.state())) {
    return testing::AssertionFailure() << "applying the events leads to another state than deciding them";
  }
  return testing::AssertionSuccess();
}

}  // namespace retick
