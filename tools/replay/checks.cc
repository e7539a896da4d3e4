#include "tools/replay/checks.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "engine/limits.h"
#include "engine/snapshot/codec.h"
#include "journal/journal.h"
#include "journal/snapshots.h"
#include "tools/replay/damage.h"
#include "tools/replay/replayer.h"

namespace retick {
namespace {

using Checked = std::expected<void, VerifyFailure>;

constexpr Millis kInterimPeriod{100};

std::unexpected<VerifyFailure> failed(const Error& error) { return std::unexpected(VerifyFailure{error.message}); }

std::unexpected<VerifyFailure> failed_snapshot(const Error& error) {
  return failed({error.message + "; a snapshot only saves time, and can be deleted"});
}

Result<> compare_snapshot(SnapshotReader& file, const State& state, const JournalHead& head) {
  const std::string path = file.path().string();
  if (file.header().head != head) return fail("{} was not taken from this journal", path);
  const auto differs = [&] { return fail("{} is not the state that events 1 to {} lead to", path, head.seq); };
  const auto compare_next = [&](ByteView expected) -> Result<> {
    const Result<ByteView> stored = file.next();
    RETICK_TRY(stored);
    if (as_chars(*stored) != as_chars(expected)) return differs();
    return {};
  };
  if (file.header().time != state.now()) return differs();
  RETICK_TRY(encode_snapshot(state.cut(), compare_next));
  return compare_next({});
}

class Checks {
 public:
  Checks(VerifyReport& report, const Interim& interim) : report_(report), interim_(interim) {}

  Checked run(const std::filesystem::path& data) {
    const Result<Journal> journal = Journal::open(data);
    if (!journal) return failed(journal.error());
    open_snapshots(data);
    // If the last batch is damaged, the walk will come to it and say more.
    const Result<JournalHead> end = journal->head();
    total_ = end ? end->seq : 0;
    RETICK_TRY(walk(*journal, end ? end->seq : kLastSeq));
    if (!end) return failed(end.error());
    if (report_.head != *end) return failed({fmt::format("the journal breaks off after event {}", report_.head.seq)});

    if (const Result<> searchable = journal->check_search(end->seq); !searchable) return failed(searchable.error());
    if (const auto records = journal->side_records(); !records) return failed(records.error());
    if (snapshot_error_) return failed_snapshot(*snapshot_error_);
    add_notes(*journal);
    return {};
  }

 private:
  // Now, before the end is read: all then lie within it, and a server that thins them out takes none away.
  void open_snapshots(const std::filesystem::path& data) {
    const Result<std::vector<Seq>> seqs = list_snapshots(data);
    if (!seqs) return note_snapshot_error(seqs.error());
    for (const Seq seq : *seqs) {
      Result<SnapshotReader> file = SnapshotReader::open(data, seq);
      if (!file) {
        if (std::filesystem::exists(snapshot_file(data, seq))) note_snapshot_error(file.error());
      } else if (file->header().format != kSnapshotFormat) {
        report_.notes.push_back(fmt::format("{} is in another format, and was not checked", file->path().string()));
      } else {
        snapshots_.push_back(std::move(*file));
      }
    }
  }

  // It is reported last, since a fault in the journal matters more.
  void note_snapshot_error(const Error& error) {
    if (!snapshot_error_) snapshot_error_ = error;
  }

  Checked walk(const Journal& journal, Seq end) {
    BatchCursor cursor = journal.forwards(1, end);
    std::chrono::steady_clock::time_point next_interim;
    while (true) {
      if (const auto now = std::chrono::steady_clock::now(); now >= next_interim) {
        interim_(report_, total_);
        next_interim = now + kInterimPeriod;
      }
      check_due_snapshots();
      const Result<const Batch*> batch = cursor.next();
      if (!batch) return std::unexpected(diagnose(journal, batch.error()));
      if (*batch == nullptr) return {};
      RETICK_TRY(check_texts(**batch));
      if (std::optional<VerifyFailure> failure = replayer_.replay(**batch)) return std::unexpected(*failure);
      count(**batch);
    }
  }

  Checked check_texts(const Batch& batch) const {
    for (const auto& [place, text] : batch.events.texts) {
      if (text.matches_digest()) continue;
      return std::unexpected(replayer_.failure_at(batch.header, place, events_of(batch.events)[place],
                                                  "has a text that does not match its digest"));
    }
    return {};
  }

  void check_due_snapshots() {
    for (; !snapshots_.empty() && snapshots_.front().header().head.seq <= report_.head.seq; snapshots_.pop_front()) {
      const Result<> same = compare_snapshot(snapshots_.front(), replayer_.state(), report_.head);
      if (same) {
        ++report_.snapshots;
      } else {
        note_snapshot_error(same.error());
      }
    }
  }

  void count(const Batch& batch) {
    const EventList& events = batch.events;
    const std::span<const event::Tick> ticks = events.all<event::Tick>();
    if (report_.from == Instant() && !ticks.empty()) report_.from = wall_of(ticks.front());
    report_.to = replayer_.state().now();
    report_.head = batch.header.head();
    report_.events += events.size();
    report_.batches += 1;
    report_.texts += events.texts.size();
    if (events.rules == kRulesVersion) {
      report_.decisions += events.size() - static_cast<std::size_t>(std::ranges::count_if(events.order, is_input));
    } else {
      report_.other_rules_events += events.size();
    }
  }

  VerifyFailure diagnose(const Journal& journal, const Error& error) {
    VerifyFailure failure{error.message};
    const Seq first = report_.head.seq + 1;
    const Result<StoredBatch> stored = journal.stored_batch(first);
    if (!stored) return failure;
    failure.first = first;
    failure.last = stored->last;
    // The engine may not survive damaged inputs, so what is known goes out first.
    report_.failure = failure;
    interim_(report_, total_);
    std::optional<VerifyFailure> located = locate_damage(stored->bytes, replayer_);
    if (!located) return failure;
    located->message = fmt::format("{}; {}", error.message, located->message);
    return *located;
  }

  void add_notes(const Journal& journal) {
    if (report_.other_rules_events > 0) {
      report_.notes.push_back(
          fmt::format("{} events were recorded under other rules than this retick's (version {}): they were checked "
                      "and applied, but not decided again",
                      report_.other_rules_events, kRulesVersion));
    }
    if (!journal.end_is_witnessed()) {
      report_.notes.emplace_back(
          "journal.end is missing or unreadable, so the loss of the last commits would not show");
    }
  }

  VerifyReport& report_;
  const Interim& interim_;
  Replayer replayer_;
  std::deque<SnapshotReader> snapshots_;
  std::optional<Error> snapshot_error_;
  Seq total_ = 0;
};

}  // namespace

VerifyReport run_checks(const std::filesystem::path& data, const Interim& interim) {
  VerifyReport report;
  if (Checked checked = Checks(report, interim).run(data); !checked) report.failure = std::move(checked.error());
  return report;
}

}  // namespace retick
