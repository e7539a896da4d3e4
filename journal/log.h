// The one seam between the commit path and the disk.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/result.h"
#include "schemas/event.h"

namespace retick {

// A credential: stored in the same commit as the events, but outside the hash chain, and never shown or exported.
struct SideRecord {
  std::string key;
  std::optional<std::string> value;  // None erases it.
};

struct Commit {
  Bytes batch;
  std::vector<SideRecord> records;
};

class Log {
 public:
  using Done = std::move_only_function<void(Result<>)>;

  virtual ~Log() = default;

  // Stores all of the commit or none of it, and calls `done` later, on the caller's thread, once that is synced.
  // It fails unless the last stored event is `expected_seq` and no batch of a later epoch is stored.
  // One append is in flight at a time. After a failure the disk's contents are unknown, and every later one fails.
  virtual void append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) = 0;
};

}  // namespace retick
