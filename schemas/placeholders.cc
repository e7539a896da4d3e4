#include "schemas/placeholders.h"

#include <boost/algorithm/string/replace.hpp>

#include "base/time_text.h"

namespace retick {

std::string expand_placeholders(std::string_view param, Instant due, std::chrono::seconds utc_offset) {
  std::string text(param);
  if (!may_have_placeholders(param)) return text;
  const auto day = std::chrono::floor<std::chrono::days>(due.time_since_epoch() + utc_offset);
  boost::replace_all(text, "{{due}}", format_instant(due, utc_offset));
  boost::replace_all(text, "{{due_utc}}", format_instant(due));
  boost::replace_all(text, "{{due_ms}}", std::to_string(to_ms(due)));
  boost::replace_all(text, "{{due_date}}", format_date(static_cast<std::int32_t>(day.count())));
  return text;
}

}  // namespace retick
