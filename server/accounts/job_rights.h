// The rights that depend on what a request says about a job, and so cannot be read off its route. The commands that
// save, remove and run jobs ask here, whichever endpoint led to them.
#pragma once

#include <string_view>

#include "server/commands/admission.h"

namespace retick {

// To create, edit or remove a job in that group, or to run one with a parameter of one's own.
Admitted<> check_may_define(const Admission& admission, GroupId group);

// To name that job as a parent, whose result is then passed on. One that does not exist is for the caller to refuse.
Admitted<> check_may_follow(const Admission& admission, std::string_view parent);

}  // namespace retick
