#pragma once

#include <map>
#include <string>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "engine/schedule/schedule.h"

namespace retick {

inline const Zone& zone_named(const std::string& name) {
  static std::map<std::string, Zone> zones;
  if (!zones.contains(name)) zones.emplace(name, load_host_zone(name).value());
  return zones.at(name);
}

inline Instant utc(std::string_view text) { return parse_instant(text, "UTC", {}).value(); }

// Up to `count` slots, with commas between them.
inline std::string slots_after(const Schedule& schedule, std::string_view after, int count) {
  std::string text;
  for (Instant slot = utc(after); count-- > 0 && (slot = schedule.next(slot)) != kNever;) {
    text += (text.empty() ? "" : ",") + format_instant(slot);
  }
  return text;
}

}  // namespace retick
