// What is intact in a damaged data folder, found without LMDB: a batch lies in one piece and carries its own checks.
//
// The file also holds old copies of pages, pruned batches and commits that failed. The hash chain sorts those out.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "journal/journal.h"

namespace retick {

// A sound state to begin from, and how far sound batches lead from it.
struct Stretch {
  JournalStart start;
  std::filesystem::path snapshot;  // Empty if it begins with event 1.
  Seq last = 0;
};

struct SeqRange {
  Seq first = 0;
  Seq last = 0;
};

class Remains {
 public:
  // Changes nothing. No server may be running on the folder.
  static Result<Remains> scan(const std::filesystem::path& data);

  // By their start. One may lie within another.
  const std::vector<Stretch>& stretches() const { return stretches_; }
  // The events that the journal had, as far as anything in the folder shows.
  const SeqRange& known() const { return known_; }

  Journal journal_of(const Stretch& stretch, std::map<std::string, std::string> records = {}) const;

  // Writes the sound batches within `range` to `file`, one after the other, and counts their events. No file for none.
  Result<std::uint64_t> write_batches(const SeqRange& range, const std::filesystem::path& file) const;

 private:
  struct Found {
    Seq first = 0;
    Seq reach = 0;  // The last event of the longest chain that begins with it.
    ByteView bytes;
  };

  Result<> map(const std::filesystem::path& file);
  void find_batches();
  void find_stretches(const std::filesystem::path& data);
  void add_stretch(const JournalStart& start, const std::filesystem::path& snapshot);
  const Found* successor_of(const JournalHead& head) const;

  std::shared_ptr<const void> mapping_;
  ByteView file_;
  std::vector<Found> batches_;  // By their first event.
  std::vector<Stretch> stretches_;
  SeqRange known_{1, 0};
};

// Through LMDB, which may crash, but whether or not the journal has lost its end.
Result<std::map<std::string, std::string>> read_side_records(const std::filesystem::path& data);

}  // namespace retick
