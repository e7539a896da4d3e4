// Commands on calendars. One that would change nothing succeeds and journals nothing.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/commands/admission.h"

namespace retick {

// From dates as they are written, in any order. Any thread may call it.
Admitted<Calendar> read_calendar(std::span<const std::string> exclude, std::span<const std::string> extra);

Admitted<> set_calendar(Admission& admission, std::string_view name, const Calendar& calendar);
Admitted<> remove_calendar(Admission& admission, std::string_view name);

}  // namespace retick
