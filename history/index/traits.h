// What the index notes of an event: whom it is about (its subjects) and what it is (its traits).
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "schemas/event.h"

namespace retick::history {

// A set with a bit for each kind of struct, each command, and each status that a run can close with.
using Traits = std::uint64_t;

inline constexpr std::size_t kFirstStatusBit = kKindCount + std::to_underlying(command::Body::MAX) + 1;
static_assert(kFirstStatusBit + std::to_underlying(Status::MAX) < 64);

constexpr Traits trait(event::Kind kind) { return Traits{1} << std::to_underlying(kind); }
constexpr Traits trait(command::Body body) { return Traits{1} << (kKindCount + std::to_underlying(body)); }
constexpr Traits trait(Status status) {
  return status <= Status::MAX ? Traits{1} << (kFirstStatusBit + std::to_underlying(status)) : 0;
}
inline Traits trait(const Event& event) {
  return event.kind == event::Kind::command ? trait(event.command()->body_type()) : trait(event.kind);
}

// The traits of these structs and commands.
template <typename... Bodies>
inline constexpr Traits kTraits =
    ((kKindOf<Bodies> == event::Kind::command ? trait(command::BodyTraits<Bodies>::enum_value)
                                              : trait(kKindOf<Bodies>)) |
     ...);

inline constexpr Traits kAllKinds = (Traits{1} << kFirstStatusBit) - 1;
inline constexpr Traits kCommands = kAllKinds & ~((Traits{1} << kKindCount) - 1);
inline constexpr Traits kJobChanges = kTraits<command::SaveJob, command::PauseJob, command::RemoveJob>;
inline constexpr Traits kRestoreKinds = kTraits<command::Restored, command::Release>;
inline constexpr Traits kOpenings = kTraits<event::Triggered, event::Opened>;

// An id or a name. Two may share a value, which costs a needless read and nothing else.
enum class Subject : std::uint64_t {};

inline Subject subject(JobId id) { return Subject{(1ULL << 56U) | std::to_underlying(id)}; }
inline Subject subject(GroupId id) { return Subject{(2ULL << 56U) | std::to_underlying(id)}; }
inline Subject subject(ExecutorId id) { return Subject{(3ULL << 56U) | std::to_underlying(id)}; }
// Of the events that name both.
inline Subject subject(JobId job, ExecutorId executor) {
  return Subject{(1ULL << 63U) | (std::uint64_t{std::to_underlying(job)} << 32U) | std::to_underlying(executor)};
}
// Neighbouring runs share one, so that runs take next to no room in the index.
inline Subject subject(RunId id) { return Subject{(4ULL << 56U) | (std::to_underlying(id) >> 6U)}; }

// The name that a command gives or takes: of a job, an executor, a zone and so on. The trait tells which.
Subject name_subject(std::string_view name);
Subject account_subject(std::string_view account);

// The ids that an event is about. Those that it lacks are none.
struct Ids {
  JobId job{};
  RunId run{};
  RunId trigger{};
  ExecutorId executor{};
  GroupId group{};
};

inline Ids ids_of(const Event& event) {
  return event.visit([](const auto& body) {
    Ids ids;
    if constexpr (requires { body.job(); }) ids.job = body.job();
    if constexpr (requires { body.trigger(); }) ids.run = ids.trigger = body.trigger();
    if constexpr (requires { body.run(); }) ids.run = body.run();
    if constexpr (requires { body.executor(); }) ids.executor = body.executor();
    if constexpr (requires { body.group(); }) ids.group = body.group();
    return ids;
  });
}

// The kinds of event whose bodies `wanted(std::type_identity<Body>)` is true of.
constexpr Traits kinds_where(auto wanted) {
#define RETICK_X(kind, Type) | (wanted(std::type_identity<event::Type>()) ? kTraits<event::Type> : 0)
#define RETICK_Y(Type) | (wanted(std::type_identity<command::Type>()) ? kTraits<command::Type> : 0)
  return Traits{0} RETICK_EVENT_STRUCTS(RETICK_X) RETICK_COMMANDS(RETICK_Y);
#undef RETICK_Y
#undef RETICK_X
}

// The name in a command; empty for other events.
std::string_view name_of(const Event& event);
std::string_view account_of(const Event& event);

}  // namespace retick::history
