// XXL-JOB's names for retick's choices.
#pragma once

#include <array>
#include <string_view>

#include "schemas/job_generated.h"

namespace retick {

// Of several rows with one word, the first is its meaning, and the others are choices that it only comes near to.
template <typename Choice>
struct XxlWord {
  std::string_view word;
  Choice choice;
};

inline constexpr std::string_view kXxlBean = "BEAN";
inline constexpr std::string_view kXxlNoSchedule = "NONE";

inline constexpr auto kXxlSchedules = std::to_array<XxlWord<ScheduleKind>>({
    {kXxlNoSchedule, ScheduleKind::none},
    {"CRON", ScheduleKind::cron},
    {"CRON", ScheduleKind::at},
    {"FIX_RATE", ScheduleKind::every},
    {"FIX_RATE", ScheduleKind::delay},
});

inline constexpr auto kXxlMisfires = std::to_array<XxlWord<Misfire>>({
    {"DO_NOTHING", Misfire::skip},
    {"FIRE_ONCE_NOW", Misfire::once},
    {"FIRE_ONCE_NOW", Misfire::all},
});

inline constexpr auto kXxlRoutes = std::to_array<XxlWord<Route>>({
    {"FIRST", Route::first},
    {"LAST", Route::last},
    {"ROUND", Route::round},
    {"RANDOM", Route::random},
    {"CONSISTENT_HASH", Route::hash},
    {"LEAST_FREQUENTLY_USED", Route::lfu},
    {"LEAST_FREQUENTLY_USED", Route::least_loaded},
    {"LEAST_RECENTLY_USED", Route::lru},
    {"FAILOVER", Route::failover},
    {"BUSYOVER", Route::busyover},
    {"SHARDING_BROADCAST", Route::broadcast},
});

inline constexpr auto kXxlBlocks = std::to_array<XxlWord<Overlap>>({
    {"SERIAL_EXECUTION", Overlap::queue},
    {"SERIAL_EXECUTION", Overlap::allow},
    {"DISCARD_LATER", Overlap::skip},
    {"COVER_EARLY", Overlap::replace},
});

inline constexpr auto kXxlGlues = std::to_array<XxlWord<Language>>({
    {"GLUE_GROOVY", Language::groovy},
    {"GLUE_SHELL", Language::shell},
    {"GLUE_PYTHON", Language::python},
    {"GLUE_PYTHON2", Language::python2},
    {"GLUE_PHP", Language::php},
    {"GLUE_NODEJS", Language::node},
    {"GLUE_POWERSHELL", Language::powershell},
});

// Each table has a row for every choice.
template <typename Choice, std::size_t kSize>
constexpr std::string_view xxl_word(const std::array<XxlWord<Choice>, kSize>& words, Choice choice) {
  static_assert(kSize == static_cast<std::size_t>(Choice::MAX) + 1);
  for (const auto& row : words) {
    if (row.choice == choice) return row.word;
  }
  return {};
}

// The glueType of an action.
inline std::string_view xxl_glue_type(const Action& action) {
  return action.kind() == ActionKind::handler ? kXxlBean : xxl_word(kXxlGlues, action.language());
}

}  // namespace retick
