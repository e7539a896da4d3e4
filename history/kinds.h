// The public names of the kinds of event: "triggered", and for each command its own, such as "save_job".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "history/index/traits.h"

namespace retick::history {

struct NamedKind {
  std::string name;
  Traits trait = 0;
};

// In the order of their traits.
const std::vector<NamedKind>& named_kinds();

// Also takes "command" for all commands. 0 if there is no such kind.
Traits kinds_named(std::string_view name);

}  // namespace retick::history
