// Commands on groups and their executors. One that would change nothing succeeds and journals nothing.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "server/commands/admission.h"

namespace retick {

class Tokens;

Admitted<const Group*> add_group(Admission& admission, std::string_view name);
void pause_group(Admission& admission, const Group& group, bool paused);
// Returns the names of the group's tokens, which it has revoked.
Admitted<std::vector<std::string>> remove_group(Admission& admission, Tokens& tokens, const Group& group);

void drain_executor(Admission& admission, const Executor& executor, bool drained);

}  // namespace retick
