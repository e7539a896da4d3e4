#include "tools/cli/framework/arguments.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "base/clock.h"
#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"

namespace retick::cli {
namespace {

constexpr std::array kGlobalOptions{
    Option{.name = "data",
           .value = "DIR",
           .help = "The data folder (default ~/.local/share/retick)",
           .variable = "RETICK_DATA"},
    Option{
        .name = "server", .value = "URL", .help = "A server other than the data folder's", .variable = "RETICK_SERVER"},
    Option{.name = "token", .value = "TOKEN", .help = "A token for that server", .variable = "RETICK_TOKEN"},
    Option{.name = "token-file", .value = "FILE", .help = "A file with the token", .variable = "RETICK_TOKEN_FILE"},
    Option{.name = "ca-file", .value = "FILE", .help = "Certificates to trust for https", .variable = "RETICK_CA_FILE"},
    Option{.name = "json", .help = "Print one JSON object a line", .type = Type::flag},
};

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

Result<std::uint64_t> read_number(const Option& option, std::string_view text) {
  const auto number = whole_number(text);
  if (number && *number >= option.min && *number <= option.max) return *number;
  if (option.max == kIdMax) return fail("{} is not a whole number from {} up", quote(text), option.min);
  return fail("{} is not a whole number from {} to {}", quote(text), option.min, option.max);
}

Result<std::uint64_t> read_size(const Option& option, std::string_view text) {
  constexpr std::array<std::pair<std::string_view, unsigned>, 4> kUnits{
      {{"KiB", 10}, {"MiB", 20}, {"GiB", 30}, {"", 0}}};
  const auto [unit, shift] = *std::ranges::find_if(kUnits, [&](auto known) { return text.ends_with(known.first); });
  const auto count = whole_number(text.substr(0, text.size() - unit.size()));
  if (!count) return fail("{} is not a size; write it like 65536, 64KiB, 10MiB or 1GiB", quote(text));
  if (*count > option.max >> shift || *count << shift < option.min) {
    return fail("{} is not from {} to {} bytes", quote(text), option.min, option.max);
  }
  return *count << shift;
}

Result<std::uint64_t> read_duration(const Option& option, std::string_view text) {
  RETICK_LET(duration, parse_duration(text));
  if (duration < Millis(option.min) || duration > Millis(option.max)) {
    return fail("{} is not from {} to {}", quote(text), format_duration(Millis(option.min)),
                format_duration(Millis(option.max)));
  }
  return duration.count();
}

// The number that the text stands for, or 0 for a type that has none.
Result<std::uint64_t> read_value(const Option& option, std::string_view text) {
  if (option.type == Type::number) return read_number(option, text);
  if (option.type == Type::size) return read_size(option, text);
  if (option.type == Type::duration) return read_duration(option, text);
  if (option.type == Type::zone) RETICK_TRY(check_zone_name(text));
  if (option.type == Type::flag && text != "true" && text != "false") {
    return fail("{} is neither true nor false", quote(text));
  }
  // An unset shell variable must not turn into a default, or into "all of them".
  const bool names_something = option.positional() || !option.variable.empty();
  if (text.empty() && names_something) return fail("it must not be empty");
  return 0;
}

}  // namespace

std::span<const Option> global_options() { return kGlobalOptions; }

std::string spelling(const Option& option) { return (option.positional() ? "" : "--") + std::string(option.name); }

std::string field_name(const Option& option) {
  std::string name(option.field.empty() ? option.name : option.field);
  std::ranges::replace(name, '-', '_');
  return name;
}

Instant now() { return wall_instant(system_clock()); }

void Arguments::declare(std::span<const Option> options) {
  for (const Option& option : options) options_.push_back(&option);
}

Outcome<> Arguments::set(const Option& option, std::vector<std::string> values, std::string origin) {
  const Result<std::uint64_t> number = read_value(option, values.back());
  if (!number) return misuse("", "{}: {}", origin, number.error().message);
  given_[std::string(option.name)] = {std::move(values), *number, std::move(origin)};
  return {};
}

std::span<const std::string> Arguments::list(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? std::span<const std::string>() : found->second.values;
}

std::string Arguments::text(std::string_view name, std::string_view fallback) const {
  return has(name) ? list(name).back() : std::string(fallback);
}

std::uint64_t Arguments::number(std::string_view name, std::uint64_t fallback) const {
  return has(name) ? given_.find(name)->second.number : fallback;
}

Millis Arguments::duration(std::string_view name, Millis fallback) const {
  return has(name) ? Millis(number(name)) : fallback;
}

std::string Arguments::zone(std::string_view fallback) const {
  if (has("zone")) return text("zone");
  return fallback.empty() ? host_zone_name() : std::string(fallback);
}

Outcome<Instant> Arguments::instant(std::string_view name, std::string_view zone) const {
  return as_option(name, parse_instant(text(name), zone, now()));
}

std::string Arguments::explain(const Failure& failure) const {
  return failure.field.empty() ? failure.message : origin(failure.field) + ": " + failure.message;
}

std::string Arguments::origin(std::string_view field) const {
  std::string shown = printable(field);
  for (const Option* option : options_) {
    const std::string name = field_name(*option);
    if (option->name != field && name != field && !field.starts_with(name + '.')) continue;
    if (has(option->name)) return given_.find(option->name)->second.origin;
    if (shown == field) shown = spelling(*option);
  }
  return shown;
}

}  // namespace retick::cli
