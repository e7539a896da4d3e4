// What follows when time moves.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// Records any gap since the tick `before`, and decides a bounded part of what is due.
void ticked(Context& context, const event::Tick& before);

}  // namespace retick::rules
