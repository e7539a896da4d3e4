// What to change, so that a slot runs after all or the next one does. Empty where nothing needs to.
#pragma once

#include <string>
#include <string_view>

#include "history/why/phrases.h"

namespace retick::history {

inline constexpr std::string_view kAdviceOnPruned =
    "Give --data an archive or a backup from then. To keep more, raise --retention-age and --retention-size.";

std::string advise(const Fate& fate, const Phrases& say);

// For a trigger that ran.
std::string advise_on_runs(const TriggerStory& trigger, const Setting& setting, const Phrases& say);

}  // namespace retick::history
