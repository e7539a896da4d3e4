// What admission refuses as too large or too small. docs/api.md and docs/jobs.md state each of these.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace retick {

inline constexpr std::size_t kNameSizeMax = 200;
inline constexpr std::size_t kNoteSizeMax = 4 << 10;       // A description, an owner, a remark or a title.
inline constexpr std::size_t kArgumentSizeMax = 64 << 10;  // A parameter or a shell command.
inline constexpr std::size_t kScriptSizeMax = 1 << 20;
inline constexpr std::size_t kHttpBodySizeMax = 1 << 20;
inline constexpr std::size_t kHttpLineSizeMax = 8 << 10;  // A URL, a header's name or value, a path.
inline constexpr std::size_t kHttpHeadersMax = 100;

inline constexpr int kRetriesMax = 100;
inline constexpr int kShardsMax = 10'000;
inline constexpr int kQueueDepthMax = 10'000;
inline constexpr int kMisfireLimitMax = 10'000;
inline constexpr std::size_t kParentsMax = 100;
inline constexpr std::size_t kAddressesMax = 10'000;  // Typed, in one group.
inline constexpr std::uint64_t kBackfillSlotsMax = 100'000;
inline constexpr std::size_t kCalendarDaysMax = 50'000;  // In each of its two lists.
inline constexpr std::uint64_t kJobIdMax = (1U << 31U) - 1;

inline constexpr Millis kJobDurationMax = std::chrono::days{3653};  // Ten years.
inline constexpr std::chrono::days kDaysEnd{84'006};                // 2200-01-01.

}  // namespace retick
