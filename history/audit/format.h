// The audit trail as lines of a file.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "history/json_fwd.h"

namespace retick {

enum class AuditFormat { text, jsonl, csv };

std::optional<AuditFormat> audit_format_named(std::string_view name);
std::string_view media_type(AuditFormat format);

// What comes before the first line: for CSV, a byte order mark and the headings.
std::string audit_opening(AuditFormat format);

// An item of History::audit, with the end of its line. Only text shows its time in `zone`; the others keep to UTC.
// No cell of CSV is one that a spreadsheet would take for a formula.
std::string audit_line(AuditFormat format, const JsonObject& event, std::string_view zone);

}  // namespace retick
