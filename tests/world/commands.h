// The language in which tests steer a World. tests/engine/scenarios/README.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "tests/world/world.h"

namespace retick {

// Carries out one command, through the server's own checks, and does not let the world move.
// Returns why the server refused it, or nothing. Throws if it is not a command.
std::string steer(World& world, std::string_view line);

// The same for the commands of an operator, given a scheduler that is accepting.
std::string operate(Scheduler& scheduler, std::string_view line);

}  // namespace retick
