#include "base/time_text.h"
#include "engine/schedule/schedule.h"
#include "tools/cli/client/json.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

constexpr std::uint64_t kCountDefault = 5;
constexpr std::uint64_t kCountMax = 1'000'000;

Outcome<> next(const Arguments& arguments) {
  const Result<Cron> cron = Cron::parse(arguments.text("EXPR"));
  if (!cron) return misuse("", "cron: {}", cron.error().message);
  const std::string zone_name = arguments.zone();
  RETICK_LET(changes, as_option("zone", load_host_zone(zone_name)));
  const Zone zone(std::move(changes));
  const Schedule schedule{.kind = ScheduleKind::cron, .cron = &*cron, .zone = &zone};

  RETICK_LET(time, arguments.has("after") ? arguments.instant("after", zone_name) : now());
  for (std::uint64_t count = 0; count < arguments.number("count", kCountDefault); ++count) {
    time = schedule.next(time);
    if (time == kNever) {
      note("It {}.", count == 0 ? "never fires after that time" : "does not fire again");
      break;
    }
    const std::string text = format_instant(time, zone.offset_at(time));
    RETICK_TRY(confirm(arguments, {{"due", text}}, text));
  }
  return {};
}

}  // namespace

Command next_command() {
  return {.name = "next",
          .summary = "Show when a cron expression fires",
          .details = "It needs no server, and prints one RFC 3339 instant a line.",
          .examples =
              "retick next '0 2 * * *'\n"
              "retick next '0 30 9 ? * MON-FRI' --zone Asia/Shanghai --after 2027-03-01 --count 10",
          .options = {required_argument("EXPR", "Unix (5 fields) or Quartz (6 or 7, seconds first), in quotes"),
                      {"zone", "ZONE", "An IANA time zone (default: this host's)", Type::zone},
                      {"after", "TIME", "Begin strictly after this time (default: now)"},
                      {"count", "N", "How many (default 5)", Type::number, 1, kCountMax}},
          .run = next};
}

}  // namespace retick::cli
