#include "history/names.h"

#include <fmt/core.h>

#include <utility>

#include "base/utf8.h"

namespace retick {
namespace {

template <typename Id>
std::string resolve(const std::function<std::string(Id)>& lookup, Id id) {
  const std::string name = lookup ? lookup(id) : std::string();
  return name.empty() ? fmt::format("#{}", std::to_underlying(id)) : to_utf8(name);
}

}  // namespace

std::string Names::of(JobId id) const { return resolve(job, id); }
std::string Names::of(GroupId id) const { return resolve(group, id); }
std::string Names::of(ExecutorId id) const { return resolve(executor, id); }

}  // namespace retick
