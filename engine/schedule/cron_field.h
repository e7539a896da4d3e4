// Reads the lists, ranges, steps and names that all cron fields share. Text is in capitals. An error says what is wrong
// with it, and the caller names the field.
#pragma once

#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace retick {

struct CronField {
  enum class Kind { time, date, month, weekday, year };
  using Values = std::bitset<256>;  // Bit 0 is `min`.

  std::string_view label;
  Kind kind;
  int min;
  int max;
  std::span<const std::string_view> names;  // The first stands for `min`.
  bool quartz = true;

  // One number or name.
  Result<int> parse_value(std::string_view text) const;
  // A value, a range or *, with or without a step.
  Result<Values> parse_item(std::string_view text) const;
  Result<Values> parse_list(std::string_view text) const;
};

// The parts of `text` between separators, without the empty ones.
std::vector<std::string_view> split_cron(std::string_view text, std::string_view separators);

bool starts_with_name(std::string_view text);

}  // namespace retick
