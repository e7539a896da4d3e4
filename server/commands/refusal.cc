#include "server/commands/refusal.h"

#include <fmt/format.h>

#include "base/utf8.h"

namespace retick {

std::string Refusal::text() const {
  return (index ? fmt::format("item {}: ", *index) : "") + (field.empty() ? "" : printable(field) + ": ") + message;
}

std::unexpected<Refusal> unknown_key(std::string_view key, std::span<const std::string_view> known) {
  return invalid(cut_utf8(key, kQuoteSizeMax), "unknown key; {}", suggest(key, known));
}

}  // namespace retick
