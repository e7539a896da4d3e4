#include "server/storage/pruner.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "engine/snapshot/codec.h"
#include "history/export/export.h"
#include "history/index/index_file.h"
#include "history/recovery.h"
#include "journal/care/copy.h"
#include "journal/snapshots.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

// Between two commits that delete, so that the writer gets its turn.
constexpr Millis kDropPause{2};

// The time before the cursor's first batch. None if it has none.
Result<std::optional<event::Tick>> opening_of(BatchCursor cursor) {
  RETICK_LET(batch, cursor.next());
  return batch != nullptr ? std::optional(batch->events.opening) : std::nullopt;
}

Result<std::optional<Instant>> first_time(const Journal& journal) {
  BatchCursor cursor = journal.forwards();
  RETICK_LET(batch, cursor.next());
  if (batch == nullptr || batch->events.all<event::Tick>().empty()) return std::nullopt;
  return wall_of(batch->events.all<event::Tick>().front());
}

Result<> check_snapshot(const fs::path& data, const Recovered& derived) {
  RETICK_LET(file, SnapshotReader::open(data, derived.state.seq));
  const auto differs = [&] { return fail("{} is not the state that the events lead to", file.path().string()); };
  const auto expect_next = [&](ByteView expected) -> Result<> {
    RETICK_LET(stored, file.next());
    if (as_chars(stored) != as_chars(expected)) return differs();
    return {};
  };
  if (file.header().head != derived.head || file.header().time != derived.state.now()) return differs();
  RETICK_TRY(encode_snapshot(derived.state.cut(), expect_next));
  return expect_next({});
}

std::uint64_t file_bytes(const fs::path& file) {
  std::error_code error;
  const std::uint64_t size = fs::file_size(file, error);
  return error ? 0 : size;
}

}  // namespace

Pruner::Pruner(JournalCutter cutter, Retention retention, Record record)
    : cutter_(std::move(cutter)),
      journal_(cutter_.journal()),
      retention_(std::move(retention)),
      record_(std::move(record)) {}

Result<bool> Pruner::prune(const std::stop_token& stop) {
  keep_ballast(data(), retention_);
  if (!finished_) RETICK_TRY(finish_cut(stop));
  RETICK_LET(snapshots, candidates());
  if (snapshots.empty()) return false;
  RETICK_LET(by_age, due_by_age(snapshots));
  RETICK_LET(by_size, due_by_size(snapshots));
  const Seq cut = std::max(by_age, by_size);
  if (cut == 0) return false;

  RETICK_LET(through, verify(snapshots, cut, stop));
  use_ballast_if_needed(data(), retention_);
  if (!retention_.archive.empty()) RETICK_TRY(archive(through, stop));
  finished_ = false;
  RETICK_TRY(cutter_.cut_at(cut));
  RETICK_TRY(finish_cut(stop));
  return true;
}

Result<std::vector<Seq>> Pruner::candidates() const {
  RETICK_LET(start, journal_.start());
  RETICK_LET(snapshots, list_snapshots(data()));
  std::erase_if(snapshots, [&](Seq seq) { return seq <= start.head.seq; });
  return snapshots;
}

// Both clocks must agree. Elapsed time counts only while a server runs, and no setting of the wall clock moves it.
Result<Seq> Pruner::due_by_age(const std::vector<Seq>& snapshots) const {
  RETICK_LET(now, opening_of(journal_.backwards()));
  Seq due = 0;
  for (const Seq seq : snapshots) {
    RETICK_LET(then, opening_of(journal_.forwards(seq + 1)));
    if (!now || !then) break;
    if (std::min(wall_of(*now) - wall_of(*then), elapsed_of(*now) - elapsed_of(*then)) < retention_.age) break;
    due = seq;
  }
  return due;
}

Result<Seq> Pruner::due_by_size(const std::vector<Seq>& snapshots) const {
  RETICK_LET(batches, cutter_.batch_bytes());
  const auto beyond = [](std::uint64_t size, std::uint64_t limit) { return size - std::min(size, limit); };
  // In this order, so that growth between the two readings errs towards keeping.
  const std::uint64_t folder = folder_bytes(data(), retention_.archive);
  const std::uint64_t others = beyond(folder, file_bytes(journal_file(data())));
  // The index counts three times: it trails the journal, and shrinks by being copied beside itself.
  const std::uint64_t used = batches + others + 2 * file_bytes(history::index_file(data()));
  if (batches <= retention_.batch_bytes_max() && used <= retention_.used_bytes_max()) return 0;

  // It frees a little more than it must, so that cuts are few. Events are taken to be of one size; if the old ones are
  // smaller, another cut follows.
  const auto share_to_free = [&](std::uint64_t size, std::uint64_t limit) {
    return static_cast<double>(beyond(size + retention_.size / 32, limit)) / static_cast<double>(size + 1);
  };
  const double share =
      std::max(share_to_free(batches, retention_.batch_bytes_max()), share_to_free(used, retention_.used_bytes_max()));
  RETICK_LET(start, journal_.start());
  RETICK_LET(head, journal_.head());
  const Seq wanted = start.head.seq + static_cast<Seq>(share * static_cast<double>(head.seq - start.head.seq));
  const auto after = std::ranges::upper_bound(snapshots, wanted);
  return after == snapshots.begin() ? *after : *std::prev(after);
}

Result<JournalHead> Pruner::verify(const std::vector<Seq>& snapshots, Seq cut, const std::stop_token& stop) const {
  RETICK_LET(derived, recover_base(journal_));
  for (const Seq seq : snapshots) {
    if (stop.stop_requested()) return fail("pruning was cancelled");
    if (seq <= cut && derived.state.seq == derived.head.seq) RETICK_TRY(advance(journal_, {.seq = seq}, derived));
  }
  // A snapshot that is wrong is of no use to anyone, and would block every later cut.
  const Seq reached = derived.state.seq;
  if (const Result<> same = check_snapshot(data(), derived); !same) {
    std::error_code ignored;
    fs::remove(snapshot_file(data(), reached), ignored);
    return fail("{}; it has been deleted", same.error().message);
  }
  RETICK_CHECK(reached == cut);
  return derived.head;
}

// The hash tells apart journals that share an archive, and the two futures of one that was restored.
fs::path Pruner::archive_file(const JournalHead& through) const {
  if (retention_.archive.empty()) return {};
  const auto hash = std::span(through.chain).first(4);
  return retention_.archive / fmt::format("through-{:015}-{:02x}.retick", through.seq, fmt::join(hash, ""));
}

Result<> Pruner::archive(const JournalHead& through, const std::stop_token& stop) const {
  const fs::path file = archive_file(through);
  RETICK_TRY(make_private_folder(retention_.archive));
  RETICK_TRY(write_export(journal_, file, {.last = through.seq, .stop = stop}));
  RETICK_LET(written, Journal::open(file));
  return check_journal(written);
}

// The record comes before the deleting, so batches that a kill leaves behind show that it may be missing.
Result<> Pruner::finish_cut(const std::stop_token& stop) {
  RETICK_LET(more, cutter_.has_leftovers());
  if (more) {
    RETICK_LET(start, journal_.start());
    std::error_code unknown;
    const fs::path file = archive_file(start.head);
    RETICK_TRY(record_(make_command("", [&](auto& builder) {
      return command::CreatePrunedDirect(builder, start.head.seq, to_ms(start.time),
                                         exists(file, unknown) ? file.c_str() : nullptr);
    })));
  }
  while (more) {
    if (stop.stop_requested()) return fail("pruning was cancelled");
    RETICK_LET(left, cutter_.drop_leftovers());
    more = left;
    if (more) std::this_thread::sleep_for(kDropPause);
  }
  RETICK_TRY(cutter_.tidy_files());
  finished_ = true;
  return {};
}

Result<StorageStatus> Pruner::status() const {
  RETICK_LET(start, journal_.start());
  StorageStatus status{.retention = retention_,
                       .first = start.head.seq + 1,
                       .since = start.has_base() ? start.time : first_time(journal_).value_or(std::nullopt),
                       .bytes = folder_bytes(data(), retention_.archive),
                       .free_bytes = free_bytes(data())};
  if (is_low_on_space(data(), retention_)) {
    status.problem = "the disk is nearly full; free some space, or lower --retention-size";
  } else if (status.bytes > retention_.size) {
    status.problem = file_bytes(journal_file(data())) > retention_.journal_file_max()
                         ? "the folder is over its budget; the journal's file shrinks at the next start"
                         : "the folder is over its budget, by files other than the journal; raise --retention-size";
  }
  return status;
}

}  // namespace retick
