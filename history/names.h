#pragma once

#include <functional>
#include <string>

#include "schemas/model_generated.h"

namespace retick {

// Turns ids into names. Where a function is unset or gives nothing, the id itself is shown, as "#12".
struct Names {
  std::function<std::string(JobId)> job;
  std::function<std::string(GroupId)> group;
  std::function<std::string(ExecutorId)> executor;

  std::string of(JobId id) const;
  std::string of(GroupId id) const;
  std::string of(ExecutorId id) const;
};

}  // namespace retick
