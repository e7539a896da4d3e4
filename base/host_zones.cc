#include "base/host_zones.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "base/edit_distance.h"
#include "base/utf8.h"

namespace retick {
namespace {

constexpr std::size_t kNameSizeMax = 64;
constexpr cctz::civil_second kTableStart(1970);
constexpr cctz::civil_second kTableEnd(2201);

std::filesystem::path zone_list_path() {
  const char* folder = std::getenv("TZDIR");  // As in cctz.
  return std::filesystem::path(folder != nullptr && *folder != '\0' ? folder : "/usr/share/zoneinfo") / "tzdata.zi";
}

// cctz would also load "localtime" or any path, so only the names that tzdata lists ever reach it.
const std::set<std::string, std::less<>>& zone_names() {
  static const auto kNames = [] {
    std::set<std::string, std::less<>> names{"UTC"};
    std::ifstream list(zone_list_path());
    for (std::string line; std::getline(list, line);) {
      // A zone is "Z NAME ...", and a link is "L TARGET NAME".
      if (!line.starts_with("Z ") && !line.starts_with("L ")) continue;
      std::istringstream words(line.substr(2));
      std::string name;
      if (line.front() == 'L') words >> name;
      if (words >> name) names.insert(name);
    }
    return names;
  }();
  return kNames;
}

std::string_view city_of(std::string_view name) { return name.substr(name.rfind('/') + 1); }

// Empty if none is near. A name with a digit gets no guess: Etc/GMT+8 is the opposite of what "GMT+8" means.
std::string_view nearest_name(std::string_view typed) {
  if (typed.size() > kNameSizeMax || typed.find_first_of("0123456789") != std::string_view::npos) return {};
  const std::size_t typos_max = std::min<std::size_t>(city_of(typed).size() / 4, 2);
  std::string_view nearest;
  std::pair least{typos_max + 1, std::size_t{0}};
  for (const std::string& name : zone_names()) {
    const std::pair distance{edit_distance(city_of(typed), city_of(name)), edit_distance(typed, name)};
    if (distance >= least) continue;
    least = distance;
    nearest = name;
  }
  return nearest;
}

Result<cctz::time_zone> load(std::string_view name) {
  RETICK_TRY(check_zone_name(name));
  cctz::time_zone zone;
  if (!cctz::load_time_zone(std::string(name), &zone)) {
    return fail("this host has no readable file for the time zone {}; reinstall tzdata, with tzdata-legacy if any",
                name);
  }
  return zone;
}

std::vector<OffsetChange> list_changes(const cctz::time_zone& zone) {
  cctz::time_point<cctz::seconds> time{};
  std::vector<OffsetChange> changes{{0, zone.lookup(time).offset}};
  cctz::time_zone::civil_transition transition;
  while (zone.next_transition(time, &transition) && transition.to < kTableEnd) {
    const std::int64_t at_s = transition.from - kTableStart - changes.back().offset_s;
    time = cctz::time_point<cctz::seconds>(cctz::seconds{at_s});
    // Some transitions change only the zone's abbreviation.
    if (transition.from != transition.to) changes.push_back({at_s, zone.lookup(time).offset});
  }
  return changes;
}

// From "Asia/Tokyo", ":Asia/Tokyo" or a path into the zone folder.
std::string listed_name_or_utc(std::string_view setting) {
  if (setting.starts_with(':')) setting.remove_prefix(1);
  while (!zone_names().contains(setting)) {
    const std::size_t slash = setting.find('/');
    if (slash == std::string_view::npos) return "UTC";
    setting.remove_prefix(slash + 1);
  }
  return setting == "Etc/UTC" ? "UTC" : std::string(setting);
}

}  // namespace

Result<> check_zone_name(std::string_view name) {
  if (zone_names().contains(name)) return {};
  const std::string shown = printable(cut_utf8(name, kNameSizeMax));
  if (zone_names().size() == 1) {
    return fail("cannot look up the time zone \"{}\" without {}; install tzdata", shown, zone_list_path().string());
  }
  if (const std::string_view near = nearest_name(name); !near.empty()) {
    return fail("unknown time zone \"{}\"; did you mean {}?", shown, near);
  }
  return fail("unknown time zone \"{}\"; use an IANA name such as Europe/Berlin, Asia/Shanghai or UTC", shown);
}

Result<std::vector<OffsetChange>> load_host_zone(std::string_view name) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<OffsetChange>, std::less<>> tables;
  const std::scoped_lock lock(mutex);
  if (const auto known = tables.find(name); known != tables.end()) return known->second;
  const Result<cctz::time_zone> zone = load(name);
  RETICK_TRY(zone);
  return tables.emplace(name, list_changes(*zone)).first->second;
}

std::string host_zone_name() {
  const char* setting = std::getenv("TZ");
  if (setting != nullptr && !std::string_view(setting).ends_with("localtime")) return listed_name_or_utc(setting);
  std::error_code not_a_link;
  return listed_name_or_utc(std::filesystem::read_symlink("/etc/localtime", not_a_link).string());
}

std::chrono::seconds host_zone_offset(std::string_view name, Instant time) {
  if (!zone_names().contains(name)) return std::chrono::seconds{0};
  const cctz::time_point<cctz::seconds> second(std::chrono::floor<cctz::seconds>(time.time_since_epoch()));
  return std::chrono::seconds{load(name).value_or(cctz::utc_time_zone()).lookup(second).offset};
}

}  // namespace retick
