#include "server/storage/backup.h"

#include <algorithm>

#include "base/time_text.h"
#include "history/recovery.h"
#include "server/data_folder.h"
#include "server/storage/budget.h"
#include "server/storage/staging.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

// Pruning is not held up for a copy, or the live file would grow. The copy starts again from the new base instead.
Result<CopiedJournal> copy_despite_pruning(const Journal& journal, const Staging& staging) {
  constexpr int kAttemptsMax = 20;
  for (int attempt = 0; attempt < kAttemptsMax; ++attempt) {
    Result<CopiedJournal> copy = copy_journal(journal, staging.path());
    if (copy || !is_not_kept(copy.error())) return copy;
    RETICK_TRY(staging.clear());
  }
  return fail("the server prunes its journal faster than it can be copied; back up to a faster disk");
}

Result<> copy_tokens(const fs::path& from, const fs::path& to) {
  for (const fs::path& file : {admin_token_file(from), executor_token_file(from)}) {
    if (std::error_code unknown; !exists(file, unknown)) continue;
    RETICK_LET(token, read_file(file));
    RETICK_TRY(replace_file(to / file.filename(), token));
  }
  return {};
}

// Readers trust only the part of an index that matches the journal, so any copy will do, and so will none.
Result<> copy_index(const fs::path& from, const fs::path& to) {
  RETICK_LET(names, names_in(from));
  for (const std::string& name : names) {
    std::error_code ignored;
    if (is_index_name(name)) fs::copy(from / name, to / name, fs::copy_options::recursive, ignored);
  }
  return {};
}

Result<BackupContents> copy_folder(const Journal& journal, const Staging& staging) {
  RETICK_LET(copy, copy_despite_pruning(journal, staging));
  RETICK_TRY(copy_snapshots(journal.folder(), staging.path(), copy));
  RETICK_TRY(copy_tokens(journal.folder(), staging.path()));
  RETICK_TRY(copy_index(journal.folder(), staging.path()));

  RETICK_LET(written, Journal::open(staging.path()));
  RETICK_LET(recovered, recover(written));
  return BackupContents{copy, recovered.state.now(), recovered.state.job_names.size(), folder_bytes(staging.path())};
}

bool lies_within(const fs::path& inner, const fs::path& outer) {
  std::error_code unknown;
  const fs::path way = fs::relative(fs::absolute(inner, unknown), outer, unknown);
  return !way.empty() && *way.begin() != "..";
}

}  // namespace

Result<BackupContents> back_up(const fs::path& data, const fs::path& backup) {
  RETICK_LET(journal, Journal::open(data));
  if (journal.folder().empty()) return fail("{} is an export, not a data folder; copy it as it is", data.string());
  if (lies_within(backup, data)) return fail("{} lies in the data folder; name a folder elsewhere", backup.string());
  RETICK_LET(staging, Staging::create_in_empty(backup));
  RETICK_LET(contents, copy_folder(journal, staging));
  RETICK_TRY(replace_file(backup_mark_file(staging.path()),
                          fmt::format("A backup of retick, up to event {} at {}. It holds credentials.\n"
                                      "To use it: retick restore THIS_FOLDER --data NEW_FOLDER\n",
                                      contents.head.seq, format_instant(contents.end_time))));
  {
    RETICK_LET(written, Journal::open(staging.path()));
    RETICK_TRY(check_journal(written));
  }
  RETICK_TRY(staging.install());
  return contents;
}

Result<BackupContents> restore(const fs::path& backup, const fs::path& data) {
  if (!is_backup(backup)) return fail("{} is not a finished backup; `retick backup` makes one", backup.string());
  if (lies_within(data, backup)) return fail("{} lies in the backup; name a new folder with --data", data.string());
  RETICK_LET(journal, Journal::open(backup));
  RETICK_LET(staging, Staging::create_in_empty(data));
  RETICK_LET(contents, copy_folder(journal, staging));
  std::error_code unknown;
  RETICK_TRY(staging.record_restore(fs::absolute(backup, unknown), /*salvaged=*/false));
  RETICK_TRY(staging.install());
  return contents;
}

}  // namespace retick
