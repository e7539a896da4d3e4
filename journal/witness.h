// What a data folder knows of its journal from outside the journal's file. Private to journal/.
//
// A hash chain cannot show that its own end is gone, and LMDB silently goes back a commit if a meta page is damaged.
// So the writer notes each synced end in a small file. That is never synced itself: it may lag, but never leads.
#pragma once

#include <filesystem>
#include <optional>

#include "base/files.h"
#include "journal/folder.h"
#include "journal/store.h"

namespace retick {

void write_end_mark(const Fd& file, Seq seq);
// Syncs it, for a journal that is not being written.
Result<> replace_end_mark(const std::filesystem::path& data, Seq seq);
// None if the file is missing or unreadable.
std::optional<Seq> read_end_mark(const std::filesystem::path& data);

// Opens the journal, unless it ends before an event that the end mark or a snapshot has seen.
Result<std::shared_ptr<Store>> open_whole_store(const std::filesystem::path& data, Store::Access access);

}  // namespace retick
