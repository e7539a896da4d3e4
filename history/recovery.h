// From the journal to the engine's state, and the snapshots that make that quick. All of it blocks on the disk.
//
// Recovery applies the recorded events and never decides again. A snapshot only saves time: one that is damaged or
// belongs to another journal is passed over. A journal's base is the one snapshot that cannot be done without.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/state/state.h"
#include "journal/journal.h"

namespace retick {

// Where to stop, whichever comes first.
struct Until {
  Seq seq = kLastSeq;     // The last event to apply.
  Instant time = kNever;  // Stops before a Tick later than this.
};

struct Recovered {
  State state;
  JournalHead head;                   // After the last batch that was applied in full.
  Seq snapshot_seq = 0;               // Of the snapshot or base that it began from; 0 if none.
  std::uint64_t snapshot_bytes = 0;   // Its size.
  Elapsed snapshot_elapsed{};         // Its time.
  std::uint64_t journal_bytes = 0;    // Of the batches since.
  std::vector<std::string> warnings;  // Why newer snapshots were passed over.
};

// If `until` lies before the journal's start, the error is_not_kept().
Result<Recovered> recover(const Journal& journal, const Until& until = {});

// The state where the journal begins, which is an empty one if it has no base. Its batches follow `head`.
Result<Recovered> recover_base(const Journal& journal);

// Applies the batches that follow `recovered.head`, and reads no snapshot. The state must be the one at that head.
Result<> advance(const Journal& journal, const Until& until, Recovered& recovered);

// Stores the cut, thins out the older snapshots, and returns the size of the file. `head` is the journal's at the cut,
// and must be durable already. Only the holder of the folder's JournalWriter calls it, from one thread at a time.
// A stop request makes it give up soon, with an error.
Result<std::uint64_t> save_snapshot(const std::filesystem::path& data, const StateCut& cut, const JournalHead& head,
                                    const std::stop_token& stop = {});

}  // namespace retick
