#include <numeric>
#include <ranges>

#include "base/clock.h"
#include "base/host_zones.h"
#include "base/time_text.h"
#include "server/api/ask_history.h"
#include "server/commands/values.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

using std::chrono::days;

constexpr std::int32_t kChartDaysMax = 1000;
constexpr std::int32_t kChartDaysDefault = 7;

// Days since 1970.
std::int32_t local_day(Instant time, std::string_view zone) {
  const Instant local = time + host_zone_offset(zone, time);
  return static_cast<std::int32_t>(std::chrono::floor<days>(local.time_since_epoch()).count());
}

// Midnight itself may be skipped or repeated, so this looks for the first minute of the day.
Instant start_of_day(std::int32_t day, std::string_view zone) {
  const auto minutes = std::views::iota(-24 * 60, 24 * 60);
  const auto at = [&](int minute) { return Instant{days{day} + std::chrono::minutes{minute}}; };
  return at(*std::ranges::partition_point(minutes, [&](int minute) { return local_day(at(minute), zone) < day; }));
}

// The time of day is ignored, as the counts are by day.
Admitted<std::int32_t> day_in(const Call& call, std::string_view name, std::int32_t fallback) {
  const std::string_view text = trimmed_field(field(call, name).value_or(""));
  return text.empty() ? fallback : read_date(name, text.substr(0, text.find(' ')));
}

json::object chart_json(std::span<const MinuteOfRuns> minutes, std::int32_t first, std::int32_t last,
                        std::string_view zone) {
  json::array dates;
  for (std::int32_t day = first; day <= last; ++day) dates.emplace_back(format_date(day));
  json::object chart{{"triggerDayList", dates}};
  for (const auto& [name, member] :
       {std::pair{"Running", &MinuteOfRuns::open}, std::pair{"Suc", &MinuteOfRuns::succeeded},
        std::pair{"Fail", &MinuteOfRuns::unsuccessful}}) {
    std::vector<std::uint64_t> counts(dates.size());
    for (const MinuteOfRuns& minute : minutes)
      counts[std::clamp(local_day(minute.minute, zone), first, last) - first] += minute.*member;
    chart[fmt::format("triggerDayCount{}List", name)] = json::array(counts.begin(), counts.end());
    chart[fmt::format("triggerCount{}Total", name)] = std::reduce(counts.begin(), counts.end());
  }
  return chart;
}

}  // namespace

Admitted<> chart_runs(Call& call) {
  const std::string& zone = centre_zone(call);
  RETICK_LET(last, day_in(call, "endDate", local_day(wall_instant(system_clock()), zone)));
  RETICK_LET(first, day_in(call, "startDate", last + 1 - kChartDaysDefault));
  if (first > last || last - first >= kChartDaysMax) {
    return invalid("endDate", "must be from startDate to {} days after it", kChartDaysMax - 1);
  }
  RETICK_LET(groups, groups_asked(call));
  GroupRuns runs = runs_of(groups);
  runs.since = start_of_day(first, zone);
  runs.until = start_of_day(last + 1, zone) - Millis{1};
  const auto count = [runs, first, last, zone](const History& history) -> Answer<json::object> {
    RETICK_LET(minutes, history.group_activity(runs));
    return chart_json(minutes, first, last, zone);
  };
  return ask_history(call, count, [](Call& same, const json::object& chart) { return reply(same, chart); });
}

}  // namespace retick::api::xxl
