// Opening a Store: once in a process, and only a file that is whole.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <tuple>

#include "journal/crash_guard.h"
#include "journal/journal.h"
#include "journal/store.h"
#include "journal/way_back.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

// Address space only. It is set once, because a map cannot be resized under readers.
constexpr std::size_t kMapSize = std::size_t{1} << 40U;
constexpr unsigned kReadersMax = 512;

class OpenStores {
 public:
  // A forked child must not use its parent's Store, hence the process id.
  using Key = std::tuple<pid_t, dev_t, ino_t>;

  Result<std::shared_ptr<Store>> share(const Key& key, const std::function<Result<std::unique_ptr<Store>>()>& open) {
    std::unique_lock lock(mutex_);
    while (stores_.contains(key)) {
      if (std::shared_ptr<Store> store = stores_[key].lock()) return store;
      closed_.wait(lock);
    }
    Result<std::unique_ptr<Store>> opened = open();
    RETICK_TRY(opened);
    std::shared_ptr<Store> store(opened->release(), [this, key](Store* unused) { close(key, unused); });
    stores_[key] = store;
    return store;
  }

 private:
  void close(const Key& key, Store* store) {
    const std::scoped_lock lock(mutex_);
    delete store;
    stores_.erase(key);
    closed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable closed_;
  std::map<Key, std::weak_ptr<Store>> stores_;
};

OpenStores& open_stores() {
  static auto* const stores = new OpenStores;  // Never destroyed: a Store may close during exit.
  return *stores;
}

}  // namespace

Store::Store(fs::path folder, fs::path path, Access access)
    : BatchSource(std::move(folder), std::move(path)),
      access_(access),
      crash_message_(fmt::format("retick: {} is damaged, so that its database cannot follow its own pages; {}\n",
                                 file().string(), kWayBack)) {}

Result<std::unique_ptr<Store>> Store::create_draft(const fs::path& file) {
  if (unlink(file.c_str()) != 0 && errno != ENOENT) return fail_errno("remove", file);
  std::unique_ptr<Store> store(new Store(file.parent_path(), file, Access::write));
  RETICK_TRY(store->open_env(MDB_NOLOCK | MDB_NOSYNC));
  RETICK_TRY(store->open_tables(MDB_CREATE));
  return store;
}

Result<> Store::create(const fs::path& data) {
  const fs::path file = journal_file(data);
  const fs::path draft = file.string() + ".tmp";
  {
    const Result<std::unique_ptr<Store>> store = create_draft(draft);
    RETICK_TRY(store);
    RETICK_TRY((*store)->sync());
  }
  if (rename(draft.c_str(), file.c_str()) != 0) return fail_errno("create", file);
  RETICK_TRY(sync_folder(data));
  // The folder may be new too. Its parent need not be readable, and then it was not made just now.
  std::ignore = sync_folder(data / "..");
  return {};
}

Result<std::shared_ptr<Store>> Store::open(const fs::path& data, Access access) {
  const fs::path file = journal_file(data);
  Fd presence(::open(data.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (flock(presence.get(), LOCK_SH) != 0 && errno == EINTR) continue;
  struct stat status{};
  if (stat(file.c_str(), &status) != 0) return fail_errno("open", file);
  // LMDB would take it for a new database.
  if (status.st_size == 0) return fail("{} has been emptied; {}", file.string(), kWayBack);

  auto shared = open_stores().share({getpid(), status.st_dev, status.st_ino}, [&]() -> Result<std::unique_ptr<Store>> {
    std::unique_ptr<Store> store(new Store(data, file, access));
    store->presence_ = std::move(presence);
    RETICK_TRY(store->attach());
    return store;
  });
  if (shared && access > (*shared)->access_) {
    return fail("cannot write to {}: this process has opened it for reading only", file.string());
  }
  return shared;
}

Result<> Store::attach() {
  const InsideStore inside(crash_message_);
  unsigned flags = 0;
  if (access_ == Access::read) {
    flags = MDB_RDONLY;
    const std::string lock_file = file().string() + "-lock";
    const bool lockable =
        access(lock_file.c_str(), W_OK) == 0 || (errno == ENOENT && access(folder().c_str(), W_OK) == 0);
    if (!lockable || is_backup(folder())) {
      if (!is_backup(folder())) RETICK_TRY(exclude_writers());
      flags |= MDB_NOLOCK;
    }
  }
  RETICK_TRY(open_env(flags));
  RETICK_TRY(check_size());
  drop_dead_readers();
  return open_tables(0);
}

// A writer would not know of a reader that is not in LMDB's lock file, and would overwrite the pages under it.
Result<> Store::exclude_writers() {
  folder_lock_ = Fd(::open((folder() / "lock").c_str(), O_RDONLY | O_CLOEXEC));
  if (!folder_lock_ || flock(folder_lock_.get(), LOCK_SH | LOCK_NB) == 0) return {};
  return fail("a server is running on {}, and reading beside it needs write access to {}-lock", folder().string(),
              file().string());
}

Result<> Store::open_env(unsigned flags) {
  MDB_env* env = nullptr;
  RETICK_TRY(check(mdb_env_create(&env), "open"));
  env_.reset(env);
  RETICK_TRY(check(mdb_env_set_mapsize(env, kMapSize), "open"));
  RETICK_TRY(check(mdb_env_set_maxdbs(env, 2), "open"));
  RETICK_TRY(check(mdb_env_set_maxreaders(env, kReadersMax), "open"));
  RETICK_TRY(check(mdb_env_open(env, file().c_str(), flags | MDB_NOSUBDIR | MDB_NOTLS, 0600), "open"));
  // LMDB leaves this one descriptor to child processes.
  if (fcntl(fd(), F_SETFD, FD_CLOEXEC) != 0) return fail_errno("open", file());
  return {};
}

// For a writer this is a write transaction, which also has LMDB repair the lock file of one that was killed.
Result<> Store::open_tables(unsigned flags) {
  Result<Txn> txn = begin(access_);
  RETICK_TRY(txn);
  RETICK_TRY(check(mdb_dbi_open(txn->get(), nullptr, 0, &main_), "open"));
  RETICK_TRY(check(mdb_dbi_open(txn->get(), "batches", flags, &batches_), "open"));
  RETICK_TRY(check(mdb_dbi_open(txn->get(), "records", flags, &records_), "open"));
  return commit(std::move(*txn));
}

// Touching a page past the end of the file would kill the process.
Result<> Store::check_size() const {
  const std::uint64_t used = used_size();
  struct stat status{};
  if (fstat(fd(), &status) != 0) return fail_errno("open", file());
  if (std::cmp_greater_equal(status.st_size, used)) return {};
  return fail("{} is cut short or damaged: it has {} bytes of {}; {}", file().string(), status.st_size, used, kWayBack);
}

// LMDB does not write a page that one commit both takes and frees. If that is the last, the file looks cut short.
Result<> Store::cover_last_page(std::uint64_t spare) {
  const auto used = static_cast<off_t>(used_size() + spare);
  struct stat status{};
  if (fstat(fd(), &status) != 0) return fail_errno("write", file());
  if (status.st_size < used && (ftruncate(fd(), used) != 0 || fdatasync(fd()) != 0)) return fail_errno("write", file());
  return {};
}

std::uint64_t Store::used_size() const {
  MDB_envinfo info{};
  MDB_stat pages{};
  RETICK_CHECK(mdb_env_info(env_.get(), &info) == 0 && mdb_env_stat(env_.get(), &pages) == 0);
  return (info.me_last_pgno + 1) * pages.ms_psize;
}

int Store::fd() const {
  int file = -1;
  RETICK_CHECK(mdb_env_get_fd(env_.get(), &file) == 0);
  return file;
}

}  // namespace retick
