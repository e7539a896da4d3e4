#include "server/commands/start_up.h"

#include <spdlog/spdlog.h>

#include "server/commands/groups.h"
#include "server/commands/zones.h"

namespace retick {

ZoneNames prepare_journal(Scheduler& scheduler) {
  Admission admission(scheduler, {});
  if (admission.state().find_group(kDefaultGroup) == nullptr) RETICK_CHECK(add_group(admission, kDefaultGroup));

  ZoneNames missing;
  const auto stored = admission.state().zones;  // A copy, since submitting changes them.
  for (const auto& [name, zone] : stored) {
    const auto host = load_host_zone(name);
    if (!host) {
      spdlog::warn("this host lacks the time zone {}; its jobs go on with the offsets in the journal", quote(name));
      missing.insert(name);
    } else if (!std::ranges::equal(*host, zone->changes())) {
      spdlog::info("the offsets of the time zone {} have changed on this host; its jobs now follow them", quote(name));
      submit_zone(admission, name, *host);
    }
  }
  return missing;
}

}  // namespace retick
