// Writes a journal anew, checking every batch on the way. It blocks on the disk.
#pragma once

#include <filesystem>

#include "journal/journal.h"

namespace retick {

struct CopiedJournal {
  JournalStart start;
  JournalHead head;
};

// Gives `folder`, which has no journal, the base, batches and side records that `from` has at the call. A writer may go
// on meanwhile, and is not held up. If pruning overtakes the copy, the error is_not_kept().
Result<CopiedJournal> copy_journal(const Journal& from, const std::filesystem::path& folder);

// Copies the snapshots of the folder `from` that lie within the copy, leaving out any that cannot be read.
Result<> copy_snapshots(const std::filesystem::path& from, const std::filesystem::path& folder,
                        const CopiedJournal& copy);

// Reads every byte of the batches and the side records.
Result<> check_batches(const Journal& journal);
// The same, and each copy of the base.
Result<> check_journal(const Journal& journal);

// Rewrites the journal's file without its free pages, if it has more bytes than `size_max` and would then have fewer.
// Says whether it did. It fails while another process has the journal open, and needs room for the new file.
Result<bool> shrink_journal(const std::filesystem::path& data, std::uint64_t size_max);

}  // namespace retick
