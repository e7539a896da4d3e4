#include "history/kinds.h"

#include <algorithm>

namespace retick::history {
namespace {

std::string snake_case(std::string_view camel) {
  std::string snake;
  for (const char letter : camel) {
    const bool upper = letter >= 'A' && letter <= 'Z';
    if (upper && !snake.empty()) snake += '_';
    snake += upper ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return snake;
}

}  // namespace

const std::vector<NamedKind>& named_kinds() {
  static const std::vector<NamedKind> kinds = [] {
    std::vector<NamedKind> all;
    for (const event::Kind kind : event::EnumValuesKind()) {
      if (kind != event::Kind::command) all.push_back({EnumNameKind(kind), trait(kind)});
    }
    for (const command::Body body : command::EnumValuesBody()) {
      if (body != command::Body::NONE) all.push_back({snake_case(EnumNameBody(body)), trait(body)});
    }
    return all;
  }();
  return kinds;
}

Traits kinds_named(std::string_view name) {
  if (name == "command") return kCommands;
  const auto found = std::ranges::find(named_kinds(), name, &NamedKind::name);
  return found != named_kinds().end() ? found->trait : 0;
}

}  // namespace retick::history
