#include "engine/agenda/times.h"

#include <algorithm>

#include "engine/limits.h"

namespace retick {
namespace {

// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
  return value ^ (value >> 31U);
}

}  // namespace

std::uint64_t draw(std::uint64_t seed, std::uint64_t first_key, std::uint64_t second_key) {
  return mix(mix(mix(seed) + first_key) + second_key);
}

Instant fire_time(const Basics& state, const Job& job, Instant due) {
  const Millis jitter{job.spec().jitter_ms()};
  if (jitter <= Millis{0} || due == kNever) return due;
  const Millis spread = std::min(jitter, state.schedule_of(job).next(due) - due);
  const std::uint64_t drawn = draw(state.seed, std::to_underlying(job.id), static_cast<std::uint64_t>(to_ms(due)));
  return due + Millis{drawn % static_cast<std::uint64_t>(spread.count())};
}

Elapsed deadline_of(const Basics& state, const Run& run) {
  if (!run.sent()) return run.until;
  if (run.stop != Reason::none) return std::max(run.until, state.resumed + kStopMax);
  if (run.timeout == Millis{0}) return kNoDeadline;
  return std::max(run.since + run.timeout, state.resumed) + kTimeoutGrace;
}

Elapsed expiry_of(const Basics& state, const Executor& executor) {
  return std::max(executor.seen, state.resumed) + executor.expiry;
}

Elapsed deadline_of(const Basics& state, const Executor& executor) {
  switch (executor.presence) {
    case event::Presence::away:
      return std::min(std::max(executor.presence_since, state.resumed) + kAwayMax, expiry_of(state, executor));
    case event::Presence::expired:
      return executor.drained ? kNoDeadline : executor.presence_since + kForgetAfter;
    default:
      return expiry_of(state, executor);
  }
}

}  // namespace retick
