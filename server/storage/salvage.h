// Makes a usable data folder of a damaged one, in place, from the newest state that what is intact leads to.
//
// The damaged files are kept, unchanged, in a folder of their own. It forks: call it while no other thread is busy.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "journal/care/remains.h"

namespace retick {

// Events that the new journal does not have.
struct LeftOut {
  SeqRange events;
  std::uint64_t intact = 0;    // How many of them are in `file`.
  std::filesystem::path file;  // Empty if none is.
  bool is_export = false;      // Otherwise the file holds bare batches, which follow from no known state.
};

struct Salvaged {
  std::string damage;
  SeqRange kept;  // Empty if only a snapshot was left.
  Instant end_time;
  std::uint64_t jobs = 0;
  std::vector<LeftOut> left_out;
  bool credentials_kept = false;
  std::filesystem::path damaged_files;
};

// None, and no change, if every check passes and it is not `forced`. All jobs are held afterwards.
Result<std::optional<Salvaged>> salvage(const std::filesystem::path& data, bool forced = false);

}  // namespace retick
