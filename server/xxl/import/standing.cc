#include "server/xxl/import/standing.h"

#include "journal/journal.h"
#include "server/xxl/import/rows.h"

namespace retick::xxl_import {
namespace {

constexpr std::string_view kVerdictKey = "last-import/verdict";
constexpr std::string_view kZoneKey = "last-import/zone";
constexpr std::string_view kStalePrefix = "last-import/stale/";

std::string stale_key(JobId job) { return fmt::format("{}{}", kStalePrefix, std::to_underlying(job)); }

// A side record commits only with an input, and an import may have no command to give. This one moves no clock.
void repeat_tick(Scheduler& scheduler) {
  const auto& clock = scheduler.state().clock;
  // One that ends a stall is this turn's own input, and the next must wait for what the server has to say of the stall.
  if (clock.after() != Reason::none) return;
  const event::Tick again(clock.wall_us(), clock.elapsed_us(), Reason::none);
  scheduler.submit(Event::of(again));
}

}  // namespace

Standing::Standing(const Journal& journal) {
  const auto records = journal.side_records();
  if (!records) {
    verdict_ = Verdict::unfinished;
    return;
  }
  for (const auto& [key, value] : *records) {
    if (key == kVerdictKey) verdict_ = static_cast<Verdict>(listed_id(value));
    if (key == kZoneKey) zone_ = value;
    if (key.starts_with(kStalePrefix)) stale_.insert(JobId{listed_id(key.substr(kStalePrefix.size()))});
  }
}

void Standing::set_verdict(Scheduler& scheduler, Verdict verdict) {
  verdict_ = verdict;
  scheduler.begin_inputs();
  repeat_tick(scheduler);
  scheduler.store({std::string(kVerdictKey), std::to_string(static_cast<int>(verdict))});
}

void Standing::begin(Scheduler& scheduler, std::string zone) {
  set_verdict(scheduler, Verdict::unfinished);
  zone_ = std::move(zone);
  scheduler.store({std::string(kZoneKey), zone_});
}

void Standing::end(Scheduler& scheduler, Verdict verdict, const std::set<JobId>& stale) {
  set_verdict(scheduler, verdict);
  for (const JobId job : stale_) {
    if (!stale.contains(job)) scheduler.store({stale_key(job), std::nullopt});
  }
  for (const JobId job : stale) {
    if (!is_stale(job)) scheduler.store({stale_key(job), "1"});
  }
  stale_ = stale;
}

}  // namespace retick::xxl_import
