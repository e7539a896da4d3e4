#pragma once

#include <span>
#include <string_view>

#include "server/commands/admission.h"

namespace retick {

void submit_zone(Admission& admission, std::string_view name, std::span<const OffsetChange> changes);

}  // namespace retick
