#pragma once

#include "base/spawn.h"  // IWYU pragma: export
