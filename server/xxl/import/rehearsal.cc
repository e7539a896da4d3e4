#include "server/xxl/import/rehearsal.h"

#include <deque>

#include "engine/snapshot/codec.h"
#include "server/commands/admission.h"

namespace retick::xxl_import {
namespace {

State state_from(const StateCut& cut) {
  std::deque<Bytes> chunks;
  const Result<> encoded = encode_snapshot(cut, [&](ByteView chunk) {
    chunks.emplace_back(chunk);
    return Result<>();
  });
  Bytes current;
  chunks.emplace_back();
  Result<State> state = decode_snapshot([&] {
    current = chunks.front();
    if (chunks.size() > 1) chunks.pop_front();
    return Result<ByteView>(current.view());
  });
  RETICK_CHECK(encoded && state);
  return std::move(*state);
}

}  // namespace

Rehearsal::Rehearsal(const StateCut& cut, const GroupSecrets& secrets)
    : wall_(cut.clock.wall_us()), scheduler_(*this, *this, state_from(cut), {.seq = cut.seq}, Reason::none) {
  scheduler_.start(cut.settings, {.release = [](Orders& orders, Micros /*held*/) { orders = {}; }});
  Admission admission(scheduler_, "");
  for (const auto& [group, secret] : secrets) RETICK_CHECK(tokens_.issue_xxl(admission, group, secret).has_value());
  discard_events();
}

void Rehearsal::discard_events() {
  scheduler_.end_turn();
  while (done_) std::exchange(done_, nullptr)({});
}

}  // namespace retick::xxl_import
