// Takes a journal's batches in order, has the engine decide each again, and compares.
#pragma once

#include <optional>
#include <string>

#include "engine/engine.h"
#include "journal/batch.h"
#include "tools/replay/verify.h"

namespace retick {

class Replayer {
 public:
  explicit Replayer(State start = {}) : applied_(std::move(start)) {}

  const State& state() const { return engine_ ? engine_->state() : applied_; }

  // The first event that is not what the engine decides. A batch of other rules is only applied.
  // After a failure, state() is good for names alone.
  std::optional<VerifyFailure> replay(const Batch& batch);

  // On one line, with the names of state().
  std::string line(const Event& event) const;
  // A failure whose message is "event N (its line) WHAT".
  VerifyFailure failure_at(const BatchHeader& header, std::size_t place, const Event& event,
                           std::string_view what) const;

 private:
  std::optional<VerifyFailure> decide_again(const Batch& batch);
  std::optional<VerifyFailure> apply_only(const Batch& batch);
  VerifyFailure difference_at(const BatchHeader& header, std::size_t place, const Event* recorded,
                              const Event* decided) const;

  // The state is in one or the other.
  std::optional<Engine> engine_;
  State applied_;
};

// For access by place.
std::vector<Event> events_of(const EventList& list);

}  // namespace retick
