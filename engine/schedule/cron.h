#pragma once

#include <string_view>

#include "base/result.h"

namespace retick {

// A parsed Quartz (6 or 7 fields) or Unix (5 fields, or a macro) expression.
class Cron {
 public:
  static Result<Cron> parse(std::string_view expression);
};

}  // namespace retick
