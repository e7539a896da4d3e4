// The base of a data folder's journal: two equal snapshot files in DATA/base, either of which is enough.
//
// The journal's own file says which base counts, so one that is written ahead of a cut, or left after one, is harmless.
#pragma once

#include <array>
#include <filesystem>

#include "journal/journal.h"

namespace retick {

inline std::filesystem::path base_folder(const std::filesystem::path& data) { return data / "base"; }
std::array<std::filesystem::path, 2> base_files(const std::filesystem::path& data, Seq seq);

// Returns once both copies are synced.
Result<> write_base(const std::filesystem::path& data, JournalBase base);

// From the first copy that is sound throughout.
Result<JournalBase> read_base(const std::filesystem::path& data, const JournalStart& start);
Result<> check_base_copies(const std::filesystem::path& data, const JournalStart& start);

// Deletes every other base, and the snapshots up to this one.
Result<> remove_files_before(const std::filesystem::path& data, const JournalStart& start);

}  // namespace retick
