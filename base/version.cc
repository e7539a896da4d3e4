#include "base/version.h"

namespace retick {

std::string_view version() { return RETICK_VERSION; }

}  // namespace retick
