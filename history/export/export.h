// Writes a range of a journal as one self-contained file, which Journal::open() reads on any machine.
//
// The file holds the state before the range and the range's batches, and no credentials. It appears whole or not at
// all. Writing blocks on the disk, and holds one state and one block of batches in memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>

#include "journal/journal.h"

namespace retick {

// The range is what all four bounds allow and the journal still has, widened to whole batches.
struct ExportOptions {
  Seq first = kFirstSeq;
  Seq last = kLastSeq;
  Instant since = Instant::min();
  Instant until = kNever;
  bool redact = false;                                // Cuts every text, also in the base, down to its digest.
  std::function<void(Seq done, Seq total)> progress;  // In events; called after each batch.
  std::stop_token stop;                               // A request makes it give up soon, with an error.
};

struct Exported {
  JournalStart start;  // The first event is the one after it.
  JournalHead head;
  Instant end_time;
  std::uint64_t batches = 0;
  std::uint64_t bytes = 0;  // Of the file.
};

// Replaces `file` if it exists. A range with no event is an error, which is_not_kept() if it lies before the start.
Result<Exported> write_export(const Journal& journal, const std::filesystem::path& file,
                              const ExportOptions& options = {});

}  // namespace retick
