// What each replay command does. commands/replay.cc has their options.
#pragma once

#include "tools/cli/framework/arguments.h"

namespace retick::cli {

Outcome<> show_state(const Arguments& arguments);
Outcome<> verify_journal(const Arguments& arguments);
Outcome<> show_what_if(const Arguments& arguments);
Outcome<> export_journal(const Arguments& arguments);

}  // namespace retick::cli
