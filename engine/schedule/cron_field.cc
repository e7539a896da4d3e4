#include "engine/schedule/cron_field.h"

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/utf8.h"

namespace retick {
namespace {

using Kind = CronField::Kind;

constexpr std::size_t kShortName = 3;

// The values first, first + step, ... up to last, going round if last is the lower.
struct Run {
  int first = 0;
  int last = 0;
  int step = 1;
};

std::string expected(const CronField& field) {
  if (field.kind == Kind::year) return "a year such as 2027";
  std::string numbers = fmt::format("a number from {} to {}", field.min, field.max);
  if (field.names.empty()) return numbers;
  const std::string_view sunday = field.quartz ? " (1 is Sunday)" : " (0 and 7 are Sunday)";
  return fmt::format("{}{} or a name from {} to {}", numbers, field.kind == Kind::weekday ? sunday : "",
                     field.names.front().substr(0, kShortName), field.names.back().substr(0, kShortName));
}

std::optional<int> whole_number(std::string_view text) {
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() && !text.starts_with('-') ? std::optional{number} : std::nullopt;
}

// Quartz accepts some text that we refuse, and someone who migrates needs to know what their job really did.
std::string quartz_reading(const CronField& field, std::string_view text) {
  if (!field.quartz) return {};
  if (text == "99" || text == "98") return fmt::format(" (Quartz takes it for {})", text == "99" ? '*' : '?');
  if (text.starts_with('*')) return " (Quartz reads only the *; a step is written */5)";
  const std::size_t digits = text.find_first_not_of("0123456789");
  if (digits == 0 || digits == std::string_view::npos || std::string_view("LW#-/").contains(text[digits])) return {};
  return fmt::format(" (Quartz reads only the {})", text.substr(0, digits));
}

Result<Run> parse_range(const CronField& field, std::string_view from, std::string_view to) {
  if (from.empty() || to.empty()) return fail("a range needs both ends, each {}", expected(field));
  const Result<int> first = field.parse_value(from);
  const Result<int> last = field.parse_value(to);
  RETICK_TRY(first);
  RETICK_TRY(last);
  if (field.quartz && starts_with_name(from) != starts_with_name(to)) {
    return fail("a range must have two names or two numbers");
  }
  if (starts_with_name(from) && from.size() > kShortName) {
    return fail("write the range as {}-{} (Quartz reads only the {})", from.substr(0, kShortName),
                to.substr(0, kShortName), from);
  }
  if (field.kind == Kind::year && *first > *last) return fail("the range runs backwards; write {}-{}", *last, *first);
  if (field.kind == Kind::weekday && *first > 0 && whole_number(to) == 0) {
    return fail("a range that ends on Sunday is written {}-7", *first);
  }
  return Run{*first, *last};
}

// What precedes the step.
Result<Run> parse_span(const CronField& field, std::string_view text, bool has_step) {
  if (text == "*" || text.empty()) return Run{field.min, field.max};
  if (const std::size_t dash = text.find('-'); dash != std::string_view::npos) {
    return parse_range(field, text.substr(0, dash), text.substr(dash + 1));
  }
  // Quartz once tied "5C" to a calendar, and has long ignored the letter.
  const bool is_day = field.kind == Kind::date || field.kind == Kind::weekday;
  if (field.quartz && is_day && !has_step && !starts_with_name(text) && text.ends_with('C')) text.remove_suffix(1);
  const Result<int> value = field.parse_value(text);
  RETICK_TRY(value);
  return Run{*value, has_step ? field.max : *value};
}

Result<Run> parse_run(const CronField& field, std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string_view span = text.substr(0, slash);
  Result<Run> run = parse_span(field, span, slash != std::string_view::npos);
  if (!run || slash == std::string_view::npos) return run;

  const std::optional<int> step = whole_number(text.substr(slash + 1));
  if (!step) return fail("a number must follow /, as in */5");
  if (field.quartz && starts_with_name(span)) {
    return fail("a step needs numbers, as in {}-{}/{} (Quartz drops a step after a name)", run->first, run->last,
                *step);
  }
  if (*step == 0 && whole_number(span)) return Run{run->first, run->first};
  if (*step == 0) return fail("the step must be at least 1");
  if (field.quartz && field.kind != Kind::year && *step > field.max && !span.contains('-')) {
    return fail("the step must be at most {}; for a longer interval use the next field, or \"every\"", field.max);
  }
  return Run{run->first, run->last, *step};
}

}  // namespace

Result<int> CronField::parse_value(std::string_view text) const {
  if (const std::optional<int> number = whole_number(text)) {
    const bool valid = kind == Kind::year ? *number != 98 && *number != 99 : min <= *number && *number <= max;
    if (valid) return *number;
  }
  if (text.size() == kShortName || (quartz && text.size() > kShortName)) {
    const auto name = std::ranges::find_if(names, [&](std::string_view full) { return full.starts_with(text); });
    if (name != names.end()) return min + static_cast<int>(name - names.begin());
  }
  return fail("\"{}\" is not {}{}", printable(cut_utf8(text, 32)), expected(*this), quartz_reading(*this, text));
}

Result<CronField::Values> CronField::parse_item(std::string_view text) const {
  const Result<Run> run = parse_run(*this, text);
  RETICK_TRY(run);
  Values values;
  if (kind == Kind::year) {
    for (int year = std::max(min, run->first); year <= std::min(max, run->last); ++year) {
      values[year - min] = (year - run->first) % run->step == 0;
    }
    return values;
  }
  const int cycle = kind == Kind::weekday ? 7 : max - min + 1;
  const int last = run->last < run->first ? run->last + cycle : run->last;
  for (std::int64_t value = run->first; value <= last; value += run->step) values.set((value - min) % cycle);
  return values;
}

Result<CronField::Values> CronField::parse_list(std::string_view text) const {
  const std::vector<std::string_view> items = split_cron(text, ",");
  if (items.empty()) return fail("the list is empty; write * or {}", expected(*this));
  Values values;
  for (const std::string_view item : items) {
    const Result<Values> more = parse_item(item);
    RETICK_TRY(more);
    values |= *more;
  }
  return values;
}

std::vector<std::string_view> split_cron(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

bool starts_with_name(std::string_view text) {
  return text.size() >= kShortName && text.front() >= 'A' && text.front() <= 'Z';
}

}  // namespace retick
