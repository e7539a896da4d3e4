// What a data folder knows of its journal from outside the journal's file. Private to journal/.
//
// A hash chain cannot show that its own end is gone, and LMDB silently goes back a commit if a meta page is damaged.
// So the writer notes each synced end in a small file. That is never synced itself: it may lag, but never leads.
#pragma once

#include <filesystem>
#include <optional>

#include "base/files.h"
#include "journal/store.h"

namespace retick {

inline std::filesystem::path end_mark_file(const std::filesystem::path& data) { return data / "journal.end"; }

void write_end_mark(const Fd& file, Seq seq);
// None if the file is missing or unreadable.
std::optional<Seq> read_end_mark(const std::filesystem::path& data);

// False for a folder that never had a journal; an error for one that has lost it.
Result<bool> has_journal(const std::filesystem::path& data);

// Opens the journal, unless it ends before an event that the end mark or a snapshot has seen.
Result<std::shared_ptr<Store>> open_whole_store(const std::filesystem::path& data, Store::Access access);

}  // namespace retick
