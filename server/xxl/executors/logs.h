// Reads runs' logs from their executors, by line as they serve them, or by byte as our own API does.
#pragma once

#include <map>
#include <memory>

#include "server/xxl/executors/registry.h"

namespace retick::xxl {

class Logs {
 public:
  Logs(Fleet& fleet, Registry& registry) : fleet_(fleet), registry_(registry) {}

  void read_lines(RunId run, std::int64_t from_line, Gateway::LogDone done);
  void read_bytes(RunId run, std::uint64_t offset, Gateway::OutputDone done);

 private:
  struct Source {
    RunId run{};
    ExecutorId executor{};
    Instant planned;
    bool closed = false;
  };

  // A line, and the byte at which it starts.
  struct Bookmark {
    std::int64_t line = 1;
    std::uint64_t offset = 0;
  };

  struct Reading;

  void locate(RunId id, std::move_only_function<void(Result<Source>)> then);
  void fetch(const Source& source, std::int64_t from_line, Gateway::LogDone done);
  void read_on(std::unique_ptr<Reading> reading);

  Fleet& fleet_;
  Registry& registry_;
  std::map<RunId, Bookmark> bookmarks_;  // So that following a log does not fetch all of it each time.
};

}  // namespace retick::xxl
