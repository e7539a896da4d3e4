#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "history/why/fate.h"

namespace retick::history {

// Both codes are public, and listed in docs/history.md.
struct Verdict {
  std::string_view outcome;
  std::string_view reason;
  std::string message;  // On one line.
};

// `show_time` writes an instant in the zone of the answer.
Verdict put_into_words(const Fate& fate, Catalog& catalog, const std::function<std::string(Instant)>& show_time);

}  // namespace retick::history
