// Proves that a journal holds what the engine decided: checks the hash chain, each text against its digest, each
// snapshot against the events, and each decision against the engine. A server may be running on the folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "history/replay/replay.h"

namespace retick {

struct VerifyFailure {
  std::string message;  // Complete by itself: names the event, or else the batch or the file.
  Seq seq = 0;          // The event, if the failure could be narrowed to one.
  Seq first = 0;        // The events of its batch, if it lies in one.
  Seq last = 0;
  // To be shown side by side, one line each; both empty if there is nothing to compare.
  std::string recorded;
  std::string decided;  // What the engine decides, or what a damaged event was.
};

// The state that the checks began from, and so took on trust.
enum class Trusted { nothing, base, snapshot };

// The counts are of what has passed.
struct VerifyCounts {
  std::uint64_t events = 0;
  std::uint64_t batches = 0;
  std::uint64_t decisions = 0;  // Decided again, and found the same.
  std::uint64_t texts = 0;
  std::uint64_t redacted_texts = 0;  // Only their digests are there, and those are in the chain.
  std::uint64_t snapshots = 0;
  std::uint64_t other_rules_events = 0;  // Recorded under other rules: checked and applied, but not decided again.
  Instant from;                          // The first and the last time that was checked, if any event was.
  Instant to;
  Trusted trusted = Trusted::nothing;
  Seq trusted_seq = 0;  // The first event that was checked is the one after it.
  JournalHead head;
};

struct VerifyReport : VerifyCounts {
  std::vector<std::string> notes;  // What was not checked, and why. Show them.
  std::optional<VerifyFailure> failure;
};

// Called several times a second, on the caller's thread.
using VerifyProgress = std::function<void(Seq done, Seq total)>;

// Verifies from the nearest snapshot before the range, or from the journal's start, to the end of the range or the end
// that the journal has at the call. Whatever goes wrong, a missing folder too, is the report's failure.
// It forks, since LMDB can crash on a damaged file: call it while no other thread is busy.
VerifyReport verify(const std::filesystem::path& data, const VerifyProgress& progress = {}, const Range& range = {});

}  // namespace retick
