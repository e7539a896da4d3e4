// The checks of verify(), in the calling process, which a damaged file may kill.
#pragma once

#include <filesystem>
#include <functional>

#include "tools/replay/verify.h"

namespace retick {

// Given the report so far and the last event to check: several times a second, and before each step that is risky.
using Interim = std::function<void(const VerifyReport&, Seq total)>;

VerifyReport run_checks(const std::filesystem::path& data, const Range& range, const Interim& interim);

}  // namespace retick
