// The pages of one job's slots.
#include <boost/json/value.hpp>

#include <deque>

#include "base/time_text.h"
#include "base/utf8.h"
#include "history/answers.h"
#include "history/indexer.h"
#include "history/slots/ledger.h"
#include "history/why/asking.h"

namespace retick::history {
namespace {

namespace json = boost::json;

// A page ends early once it has taken this many decisions, or has read about this many events to find them.
constexpr std::size_t kPageEntriesMax = 10'000;
constexpr Seq kPageEventsMax = 64 * kBlockWeight;

// All that was decided about one job's slots in a range.
struct Decisions {
  JobId job{};
  std::vector<Entry> entries;
  std::map<RunId, TriggerStory> stories;
};

bool concerns_slots(const Record& record, const Entry& entry, Catalog& catalog) {
  if (entry.cause != Cause::after) return entry.cause != Cause::manual;
  // A job with no schedule has its parents' ends for slots.
  const Definition* definition = catalog.job(ids_of(record.event).job).definition_at(record.seq);
  return definition->spec().schedule() == ScheduleKind::none &&
         (entry.kind != Fate::Kind::held || entry.recorded != Reason::none);
}

// Moves the end of the range forward to where one page's work is done.
Decisions read_decisions(const Inquiry& inquiry, JobId job, SlotRange& range, std::size_t entries_max) {
  const Index& index = inquiry.reading.index();
  const auto may_be_in = [&](std::size_t at) {
    const Block& block = index[at];
    return block.due.overlaps(to_ms(range.first), to_ms(range.last)) ||
           block.time.overlaps(to_ms(range.first), to_ms(range.last));
  };
  Decisions decisions{job};
  std::vector<Opening> openings;
  Seq events_read = 0;
  constexpr Traits kKinds = kRangeKinds | kTraits<event::Triggered, event::ParentEnded>;
  inquiry.reading.find({.kinds = kKinds, .job = job, .may_be_in = may_be_in}, [&](const Record& record) {
    const Entry entry = Entry::of(record);
    if (entry.slots.last < range.first || entry.slots.first > range.last ||
        !concerns_slots(record, entry, inquiry.catalog))
      return true;
    if (!decisions.entries.empty())
      events_read += std::min<Seq>(record.seq - decisions.entries.back().seq, kBlockWeight);
    decisions.entries.push_back(entry);
    if (entry.kind == Fate::Kind::triggered) openings.push_back(Opening::of(record));
    if (decisions.entries.size() >= entries_max || events_read >= kPageEventsMax)
      range.last = std::min(range.last, entry.slots.last);
    return true;
  });
  decisions.stories = follow_triggers(inquiry.reading, openings, Detail::state);
  for (Entry& entry : decisions.entries) {
    if (entry.kind != Fate::Kind::triggered) continue;
    entry.story = &decisions.stories.at(entry.trigger);
    entry.tell(*entry.story, index.last());
  }
  return decisions;
}

// Takes the first slot off a stretch of several.
Stretch take_first(Stretch& stretch, const Inquiry& inquiry) {
  Stretch first = stretch;
  first.slots.last = first.slots.first;
  first.count = 1;
  const Setting setting = inquiry.setting_at(stretch.job, stretch.setting);
  const Instant next = setting.exists() ? setting.timetable->schedule().next(stretch.slots.first) : kNever;
  stretch.slots.first = --stretch.count == 1 ? stretch.slots.last : std::min(next, stretch.slots.last);
  return first;
}

class SlotsPage {
 public:
  SlotsPage(const Reading& reading, const SlotsQuery& query)
      : query_(query),
        catalog_(reading),
        inquiry_{reading, catalog_, query.now},
        jobs_(catalog_.jobs_named(query.job)),
        present_(inquiry_),
        zone_(zone_of(bearer_of(catalog_, jobs_, query.job, kLastSeq), kLastSeq, query.zone)),
        show_(time_writer(catalog_, zone_, !query.zone.empty(), kLastSeq)) {}

  JsonObject answer() && {
    const SlotRange asked = read_range();
    SlotRange range{
        query_.cursor != 0
            ? std::max(asked.first,
                       instant(static_cast<std::int64_t>(std::min<std::uint64_t>(query_.cursor, to_ms(kNever)))))
            : asked.first,
        asked.last};
    if (query_.cursor == 0 && catalog_.base().hides(range.first) && !query_.since.empty()) add_pruned(range);
    Instant next = add_items(range);
    if (next == kNever && range.last < asked.last) next = range.last + Millis{1};
    return {{"job", to_utf8(query_.job)},
            {"zone", zone_},
            {"since", format_instant(asked.first)},
            {"until", format_instant(asked.last)},
            {"kept_since", kept_since_json(inquiry_.reading)},
            {"items", std::move(items_)},
            {"next", next != kNever ? json::value(std::to_string(to_ms(next))) : json::value()}};
  }

 private:
  SlotRange read_range() const {
    SlotRange range{Instant(), present_.is_copy ? present_.last.time : present_.time};
    if (!query_.since.empty()) range.first = read_time("since", query_.since, zone_, query_.now);
    if (!query_.until.empty()) range.last = end_of_second(read_time("until", query_.until, zone_, query_.now));
    if (range.last >= range.first) return range;
    if (query_.until.empty()) return {range.first, range.first};
    throw QueryFailed{{QueryError::Kind::bad_field, "until", "is before since"}};
  }

  // How many slots that time had is not known.
  void add_pruned(SlotRange range) {
    const Instant kept_since = catalog_.base().state.now();
    JsonObject item{{"first", format_instant(range.first)},
                    {"last", format_instant(std::min(range.last, kept_since))},
                    {"count", nullptr}};
    put_verdict(item, verdict_on_pruned(query_.job, show_(range.first), show_(kept_since)));
    item["run"] = item["last_run"] = nullptr;
    items_.emplace_back(std::move(item));
  }

  // Returns the first slot that the page has no room for, or kNever. It may shorten the range.
  Instant add_items(SlotRange& range) {
    std::deque<Decisions> decisions;
    for (const JobId job : jobs_) {
      decisions.push_back(read_decisions(inquiry_, job, range, query_.fold ? kPageEntriesMax : query_.limit + 1));
    }
    for (const Decisions& of_job : decisions) {
      const LedgerRequest request{.job = of_job.job,
                                  .range = range,
                                  .entries = of_job.entries,
                                  .planned = first_undecided(of_job.job),
                                  .fold = query_.fold};
      std::ranges::copy_if(draw_ledger(inquiry_, present_, request), std::back_inserter(stretches_),
                           [&](const Stretch& stretch) { return catalog_.sight().has(stretch.job, stretch.setting); });
    }
    std::ranges::stable_sort(stretches_, {}, [](const Stretch& stretch) { return stretch.slots.first; });
    for (Stretch& stretch : stretches_) {
      const std::vector<Entry>& entries = std::ranges::find(decisions, stretch.job, &Decisions::job)->entries;
      while (!query_.fold && stretch.count > 1 && items_.size() < query_.limit)
        add_item(take_first(stretch, inquiry_), entries);
      if (items_.size() >= query_.limit) return stretch.slots.first;
      add_item(stretch, entries);
    }
    return kNever;
  }

  Instant first_undecided(JobId job) {
    return catalog_.job(job).removal ? kNever : planned_slot(inquiry_.reading, job, kLastSeq);
  }

  void add_item(const Stretch& stretch, std::span<const Entry> entries) {
    const auto run_of = [](const Entry* entry) {
      return entry != nullptr && entry->story != nullptr ? json::value(std::to_underlying(entry->trigger))
                                                         : json::value();
    };
    JsonObject item{{"first", format_instant(stretch.slots.first)},
                    {"last", format_instant(stretch.slots.last)},
                    {"count", stretch.count}};
    put_verdict(item, put_into_words(fate_of(inquiry_, present_, stretch, entries), catalog_, show_));
    item["run"] = run_of(stretch.entry);
    item["last_run"] = run_of(stretch.last_entry);
    items_.emplace_back(std::move(item));
  }

  const SlotsQuery& query_;
  Catalog catalog_;
  Inquiry inquiry_;
  std::vector<JobId> jobs_;
  Present present_;
  std::string zone_;
  std::function<std::string(Instant)> show_;
  std::vector<Stretch> stretches_;
  json::array items_;
};

}  // namespace

JsonObject answer_slots(const Reading& reading, const SlotsQuery& query) { return SlotsPage(reading, query).answer(); }

}  // namespace retick::history
