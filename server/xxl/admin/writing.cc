#include "server/xxl/admin/writing.h"

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"

namespace retick::api::xxl {
namespace {

// "2027-01-02T03:04:05"
std::string to_the_second(Instant time) { return format_instant(time).substr(0, 19); }

}  // namespace

json::value date_json(Instant time) {
  if (time == kNever) return nullptr;
  return json::value(fmt::format("{}.{:03}+00:00", to_the_second(time), to_ms(time) % 1000));
}

std::string local_time(Instant time, std::string_view zone) {
  std::string text = to_the_second(time + host_zone_offset(zone, time));
  std::ranges::replace(text, 'T', ' ');
  return text;
}

json::value null_if_empty(std::string_view text) { return text.empty() ? json::value() : json::value(text); }

std::string escape_html(std::string_view bytes) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr std::array<std::string_view, kSpecial.size()> kEntities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string escaped;
  escaped.reserve(bytes.size());
  for (const char byte : to_utf8(bytes)) {
    const std::size_t special = kSpecial.find(byte);
    escaped += special != std::string_view::npos ? kEntities[special] : std::string_view(&byte, 1);
  }
  return escaped;
}

}  // namespace retick::api::xxl
