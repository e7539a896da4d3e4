// Groups of XXL-JOB executors: how to find them, and the commands that make and change them.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "server/commands/admission.h"

namespace retick {

// All of them, in the order of their names.
std::vector<const Group*> xxl_groups(const State& state);
// Those whose executors register under this name.
std::vector<const Group*> xxl_groups_of_app(const State& state, std::string_view app);
// Null if none has that id in XXL-JOB's admin API.
const Group* xxl_group_numbered(const State& state, std::uint32_t number);

// In `xxl`, a number of 0 takes the next or keeps the present one, and an empty app is the group's name.
// An empty `name` takes a free one that is like the app.
Admitted<const Group*> add_xxl_group(Admission& admission, std::string_view name, XxlGroup xxl);
// Also turns over an ordinary group that is not in use. The caller then revokes its tokens, which no longer fit.
Admitted<> set_xxl_group(Admission& admission, const Group& group, XxlGroup xxl);

}  // namespace retick
