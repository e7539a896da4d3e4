#include "history/slots/troubles.h"

namespace retick::history {
namespace {

class TroubleReader {
 public:
  TroubleReader(const Inquiry& inquiry, const std::vector<JobId>& jobs, SlotRange range)
      : reading_(inquiry.reading), catalog_(inquiry.catalog), jobs_(jobs), range_(range) {}

  boost::unordered_flat_map<JobId, std::vector<Entry>> read() && {
    read_excerpts();
    follow_doubtful();
    for (const auto& [id, trigger] : triggers_) {
      // A slot's own trigger that ran is as good as unmentioned.
      if (!trigger.entry.has_run || trigger.entry.cause != Cause::slot) entries_[trigger.job].push_back(trigger.entry);
    }
    for (auto& [job, entries] : entries_) std::ranges::stable_sort(entries, {}, &Entry::seq);
    for (const Kept& step : catalog_.steps_back()) read_repeated_time(step.body<event::Gap>());
    return std::move(entries_);
  }

 private:
  struct JobTrigger {
    JobId job{};
    Entry entry;
  };

  bool is_wanted(const Entry& entry) const {
    return entry.cause <= Cause::backfill && entry.slots.first <= range_.last && range_.first <= entry.slots.last;
  }

  Search of_jobs(Traits kinds) const {
    return {.kinds = kinds,
            .job = jobs_.size() == 1 ? jobs_.front() : JobId::none,
            .matches = [this](const Record& record) {
              return std::ranges::binary_search(jobs_, ids_of(record.event).job);
            }};
  }

  void read_excerpts() {
    Search search = of_jobs(kRangeKinds | kTraits<event::Triggered, event::Closed>);
    search.troubles_only = true;
    // Nothing is decided about a slot before it is due.
    search.may_be_in = [&](std::size_t at) {
      return reading_.index()[at].time.high >= to_ms(range_.first) || !catalog_.steps_back().empty();
    };
    reading_.find(search, [&](const Record& record) {
      const JobId job = ids_of(record.event).job;
      if (const auto* closed = record.event.as<event::Closed>()) {
        note_end(*closed, record.seq);
      } else if (const Entry entry = Entry::of(record); entry.kind == Fate::Kind::triggered) {
        triggers_.insert_or_assign(entry.trigger, JobTrigger{job, entry});
      } else if (is_wanted(entry)) {
        entries_[job].push_back(entry);
      }
      return true;
    });
  }

  void note_end(const event::Closed& closed, Seq seq) {
    if (closed.status() != Status::missed && closed.reason() != Reason::killed) return;
    const auto found = triggers_.find(closed.run());
    if (found == triggers_.end() || closed.outcome() != Status::missed) return doubtful_.push_back(closed.run());
    Entry& entry = found->second.entry;
    entry.has_run = false;
    entry.recorded = closed.reason();
    entry.seq = seq;
  }

  // Those that were recalled, killed, retried or split: only their stories tell whether anything ran.
  void follow_doubtful() {
    std::ranges::sort(doubtful_);
    for (const auto& [id, story] : follow_triggers(reading_, find_openings(reading_, doubtful_), Detail::state)) {
      Entry entry{.cause = story.cause, .slots = {story.due, story.due}, .seq = story.seq, .trigger = id};
      entry.tell(story, reading_.index().last());
      entry.blocker = RunId::none;
      triggers_.insert_or_assign(id, JobTrigger{story.job, entry});
    }
    boost::unordered::erase_if(triggers_, [&](const auto& item) { return !is_wanted(item.second.entry); });
  }

  // Triggers that follow each other make one entry, since the time may be long.
  void read_repeated_time(const event::Gap& step) {
    const SlotRange repeated{std::max(range_.first, instant(step.to_ms())),
                             std::min(range_.last, instant(step.from_ms()))};
    if (repeated.first > repeated.last) return;
    Search search = of_jobs(kTraits<event::Triggered>);
    search.may_be_in = [&](std::size_t at) {
      return reading_.index()[at].due.overlaps(to_ms(repeated.first), to_ms(repeated.last));
    };
    boost::unordered_flat_map<JobId, Instant> expected;
    reading_.find(search, [&](const Record& record) {
      const auto& triggered = *record.event.as<event::Triggered>();
      const Instant due = instant(triggered.due_ms());
      if (triggered.cause() != Cause::slot || due < repeated.first || due > repeated.last) return true;
      const auto known = triggers_.find(triggered.trigger());
      if (known != triggers_.end() && !known->second.entry.has_run) return true;
      std::vector<Entry>& entries = entries_[triggered.job()];
      const auto [next, is_first] = expected.try_emplace(triggered.job());
      if (!is_first && next->second == due) {
        entries.back().slots.last = due;
      } else {
        entries.push_back(Entry::of(record));
      }
      next->second = instant(triggered.next_ms());
      return true;
    });
  }

  const Reading& reading_;
  Catalog& catalog_;
  const std::vector<JobId>& jobs_;
  SlotRange range_;
  boost::unordered_flat_map<JobId, std::vector<Entry>> entries_;
  boost::unordered_flat_map<RunId, JobTrigger> triggers_;
  std::vector<RunId> doubtful_;
};

}  // namespace

boost::unordered_flat_map<JobId, std::vector<Entry>> read_troubles(const Inquiry& inquiry,
                                                                   const std::vector<JobId>& jobs, SlotRange range) {
  return TroubleReader(inquiry, jobs, range).read();
}

}  // namespace retick::history
