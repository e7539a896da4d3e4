#include "tools/replay/checks.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "engine/limits.h"
#include "engine/snapshot/codec.h"
#include "history/replay/start.h"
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

bool begins_after(const EventList& events, Instant time) {
  const bool ticks_first = events.order.front() == event::Kind::tick;
  return wall_of(ticks_first ? events.all<event::Tick>().front() : events.opening) > time;
}

class Checks {
 public:
  Checks(const Journal& journal, const Range& range, VerifyReport& report, const Interim& interim)
      : journal_(journal), range_(range), until_(through(range.last)), report_(report), interim_(interim) {}

  Checked run() {
    find_snapshots();
    // If the last batch is damaged, the walk will come to it and say more.
    const Result<JournalHead> end = journal_.head();
    total_ = end ? std::min(end->seq, until_.seq) : 0;
    if (end && range_.first && range_.first->seq > end->seq) return no_events();
    RETICK_TRY(begin());
    RETICK_TRY(walk(end ? total_ : until_.seq));
    if (!range_.last) {
      if (!end) return failed(end.error());
      if (report_.head.seq <= end->seq && report_.head != *end) {
        return failed({fmt::format("the journal breaks off after event {}", report_.head.seq)});
      }
    }
    const bool starts_later = range_.first && range_.first->time > report_.to;
    if (starts_later || (range_.last && report_.events == 0)) return no_events();
    if (!range_.first && !range_.last) RETICK_TRY(check_store());
    if (snapshot_error_) return failed_snapshot(*snapshot_error_);
    add_notes();
    return {};
  }

 private:
  static Checked no_events() { return failed({"the journal has no event in that range"}); }

  // Now, before the end is read, so that all lie within it.
  void find_snapshots() {
    if (journal_.folder().empty()) return;
    const Result<std::vector<Seq>> seqs = list_snapshots(journal_.folder());
    if (!seqs) return note_snapshot_error(seqs.error());
    snapshots_.assign(seqs->begin(), seqs->end());
  }

  // It is reported last, since a fault in the journal matters more.
  void note_snapshot_error(const Error& error) {
    if (!snapshot_error_) snapshot_error_ = error;
  }

  Checked begin() {
    const Result<JournalStart> start = journal_.start();
    if (!start) return failed(start.error());
    if (is_before_start(until_, *start)) return failed(fail_not_kept(*start).error());
    if (range_.first && is_before_start(before(*range_.first), *start)) {
      report_.notes.push_back("the start of the range is " + fail_not_kept(*start).error().message);
    }
    RETICK_TRY(trust(range_.first ? nearest_start(journal_, before(*range_.first)) : recover_base(journal_)));
    report_.trusted_seq = report_.head.seq;
    if (report_.trusted_seq == 0) return {};
    report_.trusted = range_.first && report_.trusted_seq > start->head.seq ? Trusted::snapshot : Trusted::base;
    return {};
  }

  Checked trust(Result<Recovered> start) {
    if (!start) return failed(start.error());
    report_.head = start->head;
    report_.to = start->state.now();
    replayer_ = Replayer(std::move(start->state));
    std::erase_if(snapshots_, [&](Seq seq) { return seq <= report_.head.seq; });
    return {};
  }

  Checked go_on_after_pruning() {
    const Seq first = report_.head.seq + 1;
    RETICK_TRY(trust(recover_base(journal_)));
    RETICK_CHECK(report_.head.seq >= first);
    report_.notes.push_back(fmt::format(
        "events {} to {} were pruned before the check came to them; it went on from the new base, which it trusted",
        first, report_.head.seq));
    return {};
  }

  Checked walk(Seq end) {
    BatchCursor cursor = journal_.forwards(report_.head.seq + 1, end);
    std::chrono::steady_clock::time_point next_interim;
    while (true) {
      if (const auto now = std::chrono::steady_clock::now(); now >= next_interim) {
        interim_(report_, total_);
        next_interim = now + kInterimPeriod;
      }
      check_due_snapshots();
      const Result<const Batch*> batch = cursor.next();
      if (!batch && is_not_kept(batch.error())) {
        RETICK_TRY(go_on_after_pruning());
        cursor = journal_.forwards(report_.head.seq + 1, end);
        continue;
      }
      if (!batch) return std::unexpected(diagnose(batch.error()));
      if (*batch == nullptr || begins_after((*batch)->events, until_.time)) return {};
      RETICK_TRY(check_texts(**batch));
      if (std::optional<VerifyFailure> failure = replayer_.replay(**batch)) return std::unexpected(*failure);
      count(**batch);
    }
  }

  // What belongs to no range.
  Checked check_store() const {
    if (const Result<> searchable = journal_.check_search(total_); !searchable) return failed(searchable.error());
    if (const auto records = journal_.side_records(); !records) return failed(records.error());
    if (const Result<> base = journal_.check_base(); !base) return failed(base.error());
    return {};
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
    for (; !snapshots_.empty() && snapshots_.front() <= report_.head.seq; snapshots_.pop_front()) {
      if (const Result<> same = check_snapshot(snapshots_.front()); !same) note_snapshot_error(same.error());
    }
  }

  Result<> check_snapshot(Seq seq) {
    Result<SnapshotReader> file = SnapshotReader::open(journal_.folder(), seq);
    // A running server may have thinned it out.
    if (!file && !std::filesystem::exists(snapshot_file(journal_.folder(), seq))) return {};
    RETICK_TRY(file);
    if (file->header().format != kSnapshotFormat) {
      report_.notes.push_back(fmt::format("{} is in another format, and was not checked", file->path().string()));
      return {};
    }
    RETICK_TRY(compare_snapshot(*file, replayer_.state(), report_.head));
    ++report_.snapshots;
    return {};
  }

  void count(const Batch& batch) {
    const EventList& events = batch.events;
    const std::span<const event::Tick> ticks = events.all<event::Tick>();
    if (report_.from == Instant() && !ticks.empty()) report_.from = wall_of(ticks.front());
    report_.to = replayer_.state().now();
    report_.head = batch.header.head();
    report_.events += events.size();
    report_.batches += 1;
    for (const auto& [place, text] : events.texts) ++(text.bytes().empty() ? report_.redacted_texts : report_.texts);
    if (events.rules == kRulesVersion) {
      report_.decisions += events.size() - static_cast<std::size_t>(std::ranges::count_if(events.order, is_input));
    } else {
      if (report_.other_rules_events == 0) other_rules_.first = batch.header.first;
      other_rules_.second = batch.header.last();
      report_.other_rules_events += events.size();
    }
  }

  VerifyFailure diagnose(const Error& error) {
    VerifyFailure failure{error.message};
    const Seq first = report_.head.seq + 1;
    const Result<StoredBatch> stored = journal_.stored_batch(first);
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

  void add_notes() {
    if (report_.other_rules_events > 0) {
      report_.notes.push_back(
          fmt::format("{} events were recorded under other rules than this retick's (version {}): they were checked "
                      "and applied, but not decided again (the first is event {}, the last {})",
                      report_.other_rules_events, kRulesVersion, other_rules_.first, other_rules_.second));
    }
    if (journal_.is_redacted()) {
      report_.notes.push_back(
          fmt::format("it is redacted: of {} texts only the digests are there, and those are in the chain",
                      report_.redacted_texts));
    }
    if (!journal_.end_is_witnessed()) {
      report_.notes.emplace_back(
          "journal.end is missing or unreadable, so the loss of the last commits would not show");
    }
  }

  const Journal& journal_;
  const Range& range_;
  Until until_;
  VerifyReport& report_;
  const Interim& interim_;
  Replayer replayer_;
  std::deque<Seq> snapshots_;
  std::pair<Seq, Seq> other_rules_;  // The first such event and the last.
  std::optional<Error> snapshot_error_;
  Seq total_ = 0;
};

}  // namespace

VerifyReport run_checks(const std::filesystem::path& data, const Range& range, const Interim& interim) {
  VerifyReport report;
  const Result<Journal> journal = Journal::open(data);
  Checked checked = journal ? Checks(*journal, range, report, interim).run() : failed(journal.error());
  if (!checked) report.failure = std::move(checked.error());
  return report;
}

}  // namespace retick
