#include "server/storage/staging.h"

#include <algorithm>

#include "base/clock.h"
#include "engine/engine.h"
#include "history/recovery.h"
#include "journal/base.h"
#include "journal/writer.h"
#include "server/data_folder.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLockName = "lock";

Result<> remove_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  return check_done(error, "remove", path);
}

Result<> move_over(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (is_directory(from, error)) RETICK_TRY(remove_tree(to));
  fs::rename(from, to, error);
  return check_done(error, "create", to);
}

// What install() puts in place before the journal's file.
std::vector<fs::path> needed_first(const fs::path& folder) {
  return {backup_mark_file(folder), admin_token_file(folder), executor_token_file(folder)};
}

// Adds the files, and leaves those of an older base for as long as its journal is there.
Result<> add_base(const fs::path& from, const fs::path& to) {
  RETICK_LET(names, names_in(from));
  if (names.empty()) return {};
  RETICK_TRY(make_private_folder(to));
  for (const std::string& name : names) RETICK_TRY(move_over(from / name, to / name));
  RETICK_TRY(remove_tree(from));
  return sync_folder(to);
}

}  // namespace

Result<> check_done(const std::error_code& error, std::string_view verb, const fs::path& path) {
  if (error) return fail("cannot {} {}: {}", verb, path.string(), error.message());
  return {};
}

Result<std::vector<std::string>> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  if (error != std::errc::no_such_file_or_directory) RETICK_TRY(check_done(error, "list", folder));
  std::ranges::sort(names);
  return names;
}

Result<Staging> Staging::create(const fs::path& folder) {
  RETICK_TRY(make_private_folder(folder));
  RETICK_LET(lock, try_lock_folder(folder));
  if (!lock) return fail("{} is in use by a server or another command; stop that first", folder.string());
  Staging staging(folder, std::move(lock));
  RETICK_TRY(staging.clear());
  return staging;
}

Result<Staging> Staging::create_in_empty(const fs::path& folder) {
  RETICK_LET(names, names_in(folder));
  std::vector<fs::path> allowed{folder / kLockName, folder / "lost+found"};
  if (std::ranges::count(names, staging_folder(folder).filename().string()) > 0) {
    std::ranges::move(needed_first(folder), std::back_inserter(allowed));
    allowed.insert(allowed.end(), {staging_folder(folder), base_folder(folder)});
  }
  for (const std::string& name : names) {
    if (std::ranges::count(allowed, folder / name) > 0) continue;
    return fail("{} is not empty: it holds {}; name a new or empty folder", folder.string(), name);
  }
  RETICK_LET(staging, create(folder));
  RETICK_TRY(remove_tree(backup_mark_file(folder)));
  return std::move(staging);
}

Staging::~Staging() {
  if (lock_) std::ignore = remove_tree(path());
}

Result<> Staging::clear() const {
  RETICK_TRY(make_private_folder(path()));
  RETICK_LET(names, names_in(path()));
  for (const std::string& name : names) RETICK_TRY(remove_tree(path() / name));
  return {};
}

Result<> Staging::record_restore(const std::string& source, bool salvaged) const {
  RETICK_LET(writer, JournalWriter::open(path()));
  RETICK_TRY(check_journal(writer.journal()));
  RETICK_LET(recovered, recover(writer.journal()));
  if (recovered.state.journal == 0) return fail("{} holds no event", source);

  Engine engine(std::move(recovered.state));
  engine.begin_batch();
  const std::int64_t now_us = system_clock().wall().count();
  engine.step(Event::of(event::Tick(now_us, engine.state().clock.elapsed_us(), Reason::restored)));
  engine.step(Event::of(make_command("", [&](auto& builder) {
    return command::CreateRestoredDirect(builder, source.c_str(), salvaged, static_cast<RunId>(now_us));
  })));
  JournalHead head = writer.head();
  const std::uint64_t epoch = head.epoch + 1;
  return writer.append(epoch, writer.head().seq, {BatchEncoder().encode(engine.events().list(), epoch, head)});
}

Result<> Staging::install() {
  for (const fs::path& file : needed_first(path())) {
    if (std::error_code unknown; exists(file, unknown)) RETICK_TRY(move_over(file, folder_ / file.filename()));
  }
  RETICK_TRY(add_base(base_folder(path()), base_folder(folder_)));
  for (const fs::path& folder : {path(), folder_}) RETICK_TRY(remove_tree(journal_file(folder).string() + "-lock"));
  RETICK_TRY(sync_folder(folder_));
  RETICK_TRY(move_over(journal_file(path()), journal_file(folder_)));
  RETICK_TRY(sync_folder(folder_));

  RETICK_LET(names, names_in(path()));
  for (const std::string& name : names) {
    if (name != kLockName) RETICK_TRY(move_over(path() / name, folder_ / name));
  }
  RETICK_TRY(remove_tree(path()));
  RETICK_TRY(sync_folder(folder_));
  std::ignore = sync_folder(folder_ / "..");  // It may be new; if its parent cannot be read, it is not.
  return {};
}

}  // namespace retick
