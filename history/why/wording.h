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
  std::string advice;   // What to change; empty if nothing needs to.
};

// Its status once it has ended, and until then that of the run that it waits for.
std::string_view outcome_of(const TriggerStory& trigger);

// The codes alone, of a fate with this kind, obstacle or hold, and trigger.
Verdict codes_of(Fate::Kind kind, Reason obstacle, const TriggerStory* trigger);

// Of a time before the base, for a job of which not even the name need be kept.
Verdict verdict_on_pruned(std::string_view job, std::string_view time, std::string_view kept_since);

// `show_time` writes an instant in the zone of the answer.
Verdict put_into_words(const Fate& fate, Catalog& catalog, const std::function<std::string(Instant)>& show_time);

}  // namespace retick::history
