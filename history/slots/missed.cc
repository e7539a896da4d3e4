// The slots of all jobs that did not run.
#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "history/answers.h"
#include "history/slots/troubles.h"
#include "history/why/asking.h"

namespace retick::history {
namespace {

namespace json = boost::json;

// How many jobs the summary names for each reason.
constexpr std::size_t kJobsNamedMax = 100;
// A cursor is a time and, in its low bits, how many of the stretches that begin then were given before.
constexpr unsigned kPlaceBits = 21;
// After a longer wait for its next page, a list is worked out afresh.
constexpr Millis kPageWaitMax{60'000};

// Whether nobody asked for it.
bool is_fault(Reason reason) {
  return reason != Reason::paused && reason != Reason::group_paused && reason != Reason::edited &&
         reason != Reason::removed && reason != Reason::killed;
}

}  // namespace

class MissedList {
 public:
  MissedList(const Reading& reading, const MissedQuery& query, const SeenGroups& seen)
      : seen_(seen),
        reading_(reading.journal(), reading.index(), reading.watch(), reading.is_copy(), seen_ ? &*seen_ : nullptr),
        query_(query),
        catalog_(reading_),
        inquiry_{reading_, catalog_, query.now},
        jobs_(query.job.empty() ? all_jobs() : catalog_.jobs_named(query.job)),
        groups_(query.group.empty() ? std::vector<GroupId>() : catalog_.groups_named(query.group)),
        zone_(query.zone.empty() ? "UTC" : query.zone),
        range_{std::max(query.since, Instant()), std::min(query.until, query.now)} {
    if (reading_.index().last() != 0) find_stretches();
    reasons_ = summary();
    // Those of one time stay in the order of their jobs.
    std::ranges::stable_sort(stretches_, {}, first_slot);
  }

  // Whether the query is for the page after the last, comes soon, and may see the same.
  bool goes_on_with(const Reading& reading, MissedQuery query, const SeenGroups& seen) const {
    const Millis waited = std::exchange(query.now, query_.now) - query_.now;
    query.limit = query_.limit;
    return query == query_ && seen == seen_ && waited >= Millis{0} && waited <= kPageWaitMax &&
           &reading.base() == &reading_.base();
  }

  JsonObject page(const MissedQuery& query) {
    query_ = query;
    JsonObject answer{
        {"zone", zone_},
        {"since", query_.since != Instant::min() ? json::value(format_instant(range_.first)) : json::value()},
        {"until", format_instant(range_.last)},
        {"kept_since", kept_since_json(reading_)},
        {"reasons", reasons_}};
    add_page(answer);
    return answer;
  }

 private:
  using Plans = boost::unordered_flat_map<JobId, Instant>;

  static Instant first_slot(const Stretch& stretch) { return stretch.slots.first; }

  std::vector<JobId> all_jobs() {
    return catalog_.sight().is_whole() ? catalog_.load_all_jobs() : catalog_.sight().all_jobs();
  }

  void find_stretches() {
    const Present& present = present_.emplace(inquiry_);
    range_.last = std::min(query_.until, present.is_copy ? present.last.time : present.time);
    catalog_.load_jobs(jobs_);
    std::erase_if(jobs_, [&](JobId id) {
      return std::ranges::none_of(catalog_.job(id).definitions,
                                  [&](const Definition& one) { return is_in_group(one); });
    });
    entries_ = read_troubles(inquiry_, jobs_, range_);
    // Undecided slots matter where they will not be decided soon, or would pass for ones that the clock stepped over.
    const bool needs_plans = (present.is_silent && !present.is_copy) || !catalog_.steps_back().empty();
    const Plans plans = needs_plans ? read_plans() : Plans();
    for (std::size_t place = 0; place < jobs_.size(); ++place) {
      reading_.watch().pass(place, jobs_.size());
      const auto entries = entries_.find(jobs_[place]);
      LedgerRequest request{.job = jobs_[place], .range = range_, .is_complete = false};
      if (const auto plan = plans.find(request.job); plan != plans.end()) request.planned = plan->second;
      if (entries != entries_.end()) request.entries = entries->second;
      std::ranges::copy_if(draw_ledger(inquiry_, present, request), std::back_inserter(stretches_),
                           [&](const Stretch& stretch) { return is_wanted(stretch); });
    }
  }

  // The first undecided slot of each job.
  Plans read_plans() const {
    if (query_.job.empty()) return planned_slots(reading_);
    Plans plans;
    for (const JobId id : jobs_) plans.emplace(id, planned_slot(reading_, id, kLastSeq));
    return plans;
  }

  bool is_in_group(const Definition& definition) const {
    return groups_.empty() || std::ranges::binary_search(groups_, definition.spec().group());
  }

  bool is_wanted(const Stretch& stretch) {
    if (!query_.reasons.empty() && std::ranges::count(query_.reasons, EnumNameReason(stretch.obstacle)) == 0)
      return false;
    if (!catalog_.sight().has(stretch.job, stretch.setting)) return false;
    if (groups_.empty()) return true;
    const Definition* definition = catalog_.job(stretch.job).definition_at(stretch.setting);
    return definition != nullptr && is_in_group(*definition);
  }

  json::array summary() {
    // Stretches come job by job.
    std::map<Reason, std::vector<std::pair<JobId, std::uint64_t>>> by_reason;
    for (const Stretch& stretch : stretches_) {
      auto& jobs = by_reason[stretch.obstacle];
      if (jobs.empty() || jobs.back().first != stretch.job) jobs.emplace_back(stretch.job, 0);
      jobs.back().second += stretch.count;
    }
    const Names names = catalog_.names_at(kLastSeq);
    json::array reasons;
    for (auto& [reason, jobs] : by_reason) {
      std::ranges::stable_sort(jobs, std::greater(), &std::pair<JobId, std::uint64_t>::second);
      std::uint64_t total = 0;
      json::array named;
      for (const auto& [job, count] : jobs) {
        total += count;
        if (named.size() < kJobsNamedMax) named.emplace_back(JsonObject{{"job", names.of(job)}, {"count", count}});
      }
      reasons.emplace_back(JsonObject{{"reason", EnumNameReason(reason)},
                                      {"fault", is_fault(reason)},
                                      {"count", total},
                                      {"job_count", jobs.size()},
                                      {"jobs", std::move(named)}});
    }
    return reasons;
  }

  std::size_t count_before(Instant time) const {
    return std::ranges::lower_bound(stretches_, time, {}, first_slot) - stretches_.begin();
  }

  // Moves the query's cursor on.
  void add_page(JsonObject& answer) {
    const Instant from = instant(static_cast<std::int64_t>(query_.cursor >> kPlaceBits));
    const std::size_t begin = std::min(stretches_.size(), count_before(from) + query_.cursor % (1U << kPlaceBits));
    const std::size_t end = std::min(stretches_.size(), begin + query_.limit);
    json::array items;
    for (std::size_t place = begin; place < end; ++place) items.emplace_back(item_json(stretches_[place]));
    answer["items"] = std::move(items);
    answer["next"] = nullptr;
    if (end == stretches_.size()) return;
    const Instant next = first_slot(stretches_[end]);
    query_.cursor = (static_cast<std::uint64_t>(to_ms(next)) << kPlaceBits) + (end - count_before(next));
    answer["next"] = std::to_string(query_.cursor);
  }

  JsonObject item_json(const Stretch& stretch) {
    const Fate fate = fate_of(inquiry_, *present_, stretch, {});
    JsonObject item{{"job", catalog_.names_at(kLastSeq).of(stretch.job)},
                    {"first", format_instant(stretch.slots.first)},
                    {"last", format_instant(stretch.slots.last)},
                    {"count", stretch.count},
                    {"fault", is_fault(stretch.obstacle)}};
    put_verdict(item, put_into_words(fate, catalog_, time_writer(catalog_, zone_, true, kLastSeq)));
    item.stable_erase("outcome");
    return item;
  }

  const SeenGroups seen_;
  const Reading reading_;
  MissedQuery query_;
  Catalog catalog_;
  Inquiry inquiry_;
  std::vector<JobId> jobs_;
  std::vector<GroupId> groups_;
  std::string zone_;
  SlotRange range_;
  std::optional<Present> present_;
  boost::unordered_flat_map<JobId, std::vector<Entry>> entries_;
  std::vector<Stretch> stretches_;
  json::array reasons_;
};

JsonObject answer_missed(const Reading& reading, const MissedQuery& query, const SeenGroups& seen,
                         KeptMissedList& kept) {
  // Most callers want only the first page, and that neither uses nor keeps a list.
  if (query.cursor == 0) return MissedList(reading, query, seen).page(query);
  std::shared_ptr<MissedList> list = kept.exchange(nullptr);
  if (list && !list->goes_on_with(reading, query, seen)) list.reset();
  if (!list) list = std::make_shared<MissedList>(reading, query, seen);
  JsonObject page = list->page(query);
  if (!page.at("next").is_null()) kept = std::move(list);
  return page;
}

}  // namespace retick::history
