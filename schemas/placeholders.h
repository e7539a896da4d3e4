#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/time.h"

namespace retick {

inline bool may_have_placeholders(std::string_view param) { return param.find("{{due") != std::string_view::npos; }

// Replaces {{due}}, {{due_utc}}, {{due_ms}} and {{due_date}} with a run's planned time. All else stays as typed.
std::string expand_placeholders(std::string_view param, Instant due, std::chrono::seconds utc_offset);

}  // namespace retick
