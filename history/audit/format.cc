#include "history/audit/format.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"

namespace retick {
namespace {

// The other fields share a last column, as JSON.
constexpr std::array<std::string_view, 9> kCsvColumns{"seq", "time",     "kind",  "account", "job",
                                                      "run", "executor", "group", "message"};

std::string plain_field(const JsonObject& event, std::string_view key) {
  const boost::json::value* value = event.if_contains(key);
  if (value == nullptr) return {};
  return value->is_string() ? std::string(value->get_string()) : boost::json::serialize(*value);
}

bool looks_like_formula(std::string_view text) {
  // Some spreadsheets skip spaces first, and some take the full-width forms too.
  constexpr std::array<std::string_view, 8> kSigns{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); });
}

// A spreadsheet that splits at semicolons ignores quotes that do not begin its cell, so a formula may also follow one.
void add_csv_cell(std::string& line, std::string_view text) {
  line += looks_like_formula(text) ? "\"'" : "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    line += text[at];
    if (text[at] == '"') line += '"';
    if (text[at] != ';') continue;
    const std::string_view rest = text.substr(std::min(text.find_first_not_of('"', at + 1), text.size()));
    if (looks_like_formula(rest)) line += '\'';
  }
  line += '"';
}

std::string csv_line(const JsonObject& event) {
  std::string line;
  for (const std::string_view key : kCsvColumns) {
    add_csv_cell(line, printable(plain_field(event, key)));
    line += ',';
  }
  JsonObject details(event.size());
  for (const auto& [key, value] : event) {
    if (std::ranges::count(kCsvColumns, std::string_view(key)) == 0) details.emplace(key, value);
  }
  add_csv_cell(line, boost::json::serialize(details));
  line += "\r\n";
  return line;
}

std::string text_line(const JsonObject& event, std::string_view zone) {
  std::string time = plain_field(event, "time");
  if (const Result<Instant> parsed = parse_instant(time, "UTC", {})) {
    time = format_instant(*parsed, host_zone_offset(zone, *parsed));
  }
  return printable(fmt::format("{:<8}  {:<29}  {:<16}  {}", plain_field(event, "seq"), time, plain_field(event, "kind"),
                               plain_field(event, "message"))) +
         '\n';
}

}  // namespace

std::optional<AuditFormat> audit_format_named(std::string_view name) {
  if (name == "text") return AuditFormat::text;
  if (name == "jsonl") return AuditFormat::jsonl;
  if (name == "csv") return AuditFormat::csv;
  return std::nullopt;
}

std::string_view media_type(AuditFormat format) {
  if (format == AuditFormat::jsonl) return "application/x-ndjson";
  return format == AuditFormat::csv ? "text/csv; charset=utf-8" : "text/plain; charset=utf-8";
}

std::string audit_opening(AuditFormat format) {
  // Without the mark, Excel reads the file in the system's code page.
  return format == AuditFormat::csv ? fmt::format("\xEF\xBB\xBF{},details\r\n", fmt::join(kCsvColumns, ",")) : "";
}

std::string audit_line(AuditFormat format, const JsonObject& event, std::string_view zone) {
  if (format == AuditFormat::jsonl) return boost::json::serialize(event) + '\n';
  return format == AuditFormat::csv ? csv_line(event) : text_line(event, zone);
}

}  // namespace retick
