// What else a data folder has of its journal, for those who make, copy or replace one.
#pragma once

#include <filesystem>

#include "base/result.h"

namespace retick {

inline std::filesystem::path end_mark_file(const std::filesystem::path& data) { return data / "journal.end"; }
// Where a backup, restore or salvage puts a journal together.
inline std::filesystem::path staging_folder(const std::filesystem::path& data) { return data / "unfinished"; }

// False for a folder that never had a journal; an error for one that has lost it, or is still to get it.
Result<bool> has_journal(const std::filesystem::path& data);

}  // namespace retick
