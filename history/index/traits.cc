#include "history/index/traits.h"

#include <xxhash.h>

#include "schemas/job_generated.h"

namespace retick::history {

Subject name_subject(std::string_view name) { return Subject{XXH3_64bits_withSeed(name.data(), name.size(), 1)}; }

Subject account_subject(std::string_view account) {
  return Subject{XXH3_64bits_withSeed(account.data(), account.size(), 2)};
}

std::string_view name_of(const Event& event) {
  if (const auto* save = event.as<command::SaveJob>()) {
    return view(flatbuffers::GetRoot<JobSpec>(save->spec()->data())->name());
  }
  return event.visit([](const auto& body) -> std::string_view {
    if constexpr (requires { body.name(); }) return view(body.name());
    return {};
  });
}

std::string_view account_of(const Event& event) {
  return event.kind == event::Kind::command ? view(event.command()->account()) : std::string_view();
}

}  // namespace retick::history
