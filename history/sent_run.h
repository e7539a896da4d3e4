#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "schemas/model_generated.h"

namespace retick {

// A run that was sent to an executor, with what it takes to ask that executor about it or to weigh a late result.
struct SentRun {
  RunId id{};
  JobId job{};
  ExecutorId executor{};
  Instant planned;                        // As it was told.
  std::optional<std::int16_t> exit_code;  // Of its first result.
  bool contradicted = false;              // A later result has another exit code.
  Reason reason = Reason::none;           // Why it closed.
};

}  // namespace retick
