// The host's time zone database. The engine never reads it: it gets each zone's offsets as an input.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace retick {

struct OffsetChange {
  std::int64_t at_s = 0;      // Since the Unix epoch.
  std::int32_t offset_s = 0;  // Local time minus UTC, from then on.
  bool operator==(const OffsetChange&) const = default;
};

// An IANA zone's offsets from 1970 to 2200, in order. The first entry is at 0. Any thread may call it.
// A process reads each zone once, so it sees an update of tzdata only after a restart.
Result<std::vector<OffsetChange>> load_host_zone(std::string_view name);

// Whether the host has a zone of exactly that name. The error suggests a near one.
Result<> check_zone_name(std::string_view name);

// The IANA name of the host's own zone, from TZ or /etc/localtime; "UTC" if it has none.
std::string host_zone_name();

// For display. UTC if the host lacks the zone.
std::chrono::seconds host_zone_offset(std::string_view name, Instant time);

}  // namespace retick
