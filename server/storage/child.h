#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace retick {

// Runs `work` in a forked process, so that a crash is just an error. Call it while no other thread is busy.
Result<std::string> run_in_child(const std::function<Result<std::string>()>& work);

}  // namespace retick
