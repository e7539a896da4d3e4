// One event of any kind, and the way to its fields.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"
#include "base/result.h"
#include "base/time.h"
#include "schemas/commands_generated.h"
#include "schemas/events_generated.h"
#include "schemas/flat.h"
#include "schemas/text.h"

// Every struct event as X(kind, type). A kind is also the name of its vector in Events.
#define RETICK_INPUT_STRUCTS(X) \
  X(tick, Tick)                 \
  X(heartbeat, Heartbeat)       \
  X(sent, Sent)                 \
  X(acknowledged, Acknowledged) \
  X(reported, Reported)         \
  X(traced, Traced)

#define RETICK_DECISION_STRUCTS(X) \
  X(gap, Gap)                      \
  X(planned, Planned)              \
  X(triggered, Triggered)          \
  X(skipped, Skipped)              \
  X(deferred, Deferred)            \
  X(pinned, Pinned)                \
  X(split, Split)                  \
  X(opened, Opened)                \
  X(waiting, Waiting)              \
  X(dispatched, Dispatched)        \
  X(doubted, Doubted)              \
  X(recalled, Recalled)            \
  X(lagged, Lagged)                \
  X(stopping, Stopping)            \
  X(closed, Closed)                \
  X(parent_ended, ParentEnded)     \
  X(presence_changed, PresenceChanged)

#define RETICK_EVENT_STRUCTS(X) RETICK_INPUT_STRUCTS(X) RETICK_DECISION_STRUCTS(X)

#define RETICK_COMMANDS(X) \
  X(Started)               \
  X(Stopped)               \
  X(SetZone)               \
  X(SetCalendar)           \
  X(RemoveCalendar)        \
  X(AddGroup)              \
  X(PauseGroup)            \
  X(RemoveGroup)           \
  X(SaveJob)               \
  X(PauseJob)              \
  X(RemoveJob)             \
  X(RunJob)                \
  X(Backfill)              \
  X(KillRun)               \
  X(Register)              \
  X(Leave)                 \
  X(Disconnect)            \
  X(DrainExecutor)         \
  X(IssueToken)            \
  X(RevokeToken)           \
  X(Restored)              \
  X(Release)               \
  X(Pruned)                \
  X(SetXxlGroup)           \
  X(ChangeUser)

namespace retick {

// An event's place in the journal. The first is 1.
using Seq = std::uint64_t;

inline constexpr std::size_t kKindCount = static_cast<std::size_t>(event::Kind::MAX) + 1;

template <typename Body>
inline constexpr event::Kind kKindOf = event::Kind::command;
#define RETICK_X(kind, Type) \
  template <>                \
  inline constexpr event::Kind kKindOf<event::Type> = event::Kind::kind;
RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X

template <typename Body, typename... Kinds>
concept OneOf = (std::same_as<Body, Kinds> || ...);

constexpr bool is_input(event::Kind kind) {
#define RETICK_X(name, Type) || kind == event::Kind::name
  return kind == event::Kind::command RETICK_INPUT_STRUCTS(RETICK_X);
#undef RETICK_X
}

inline Instant wall_of(const event::Tick& tick) { return Instant{std::chrono::floor<Millis>(Micros{tick.wall_us()})}; }
inline Elapsed elapsed_of(const event::Tick& tick) { return elapsed(tick.elapsed_us() / 1000); }

inline Instant planned_of(const event::Triggered& triggered) {
  return instant(triggered.cause() == Cause::after ? triggered.next_ms() : triggered.due_ms());
}

// A view: it owns neither its body nor its text.
struct Event {
  event::Kind kind = event::Kind::command;
  ByteView body;  // The struct, or a finished Command.
  TextView text;

  template <typename Struct>
  static Event of(const Struct& body, TextView text = {}) {
    static_assert(kKindOf<Struct> != event::Kind::command);
    return {kKindOf<Struct>, {reinterpret_cast<const std::uint8_t*>(&body), sizeof body}, text};
  }
  static Event of(const Bytes& command, TextView text = {}) { return {event::Kind::command, command.view(), text}; }

  // Null unless it is a command.
  const command::Command* command() const {
    return kind == event::Kind::command ? flatbuffers::GetRoot<command::Command>(body.data()) : nullptr;
  }

  // The body if it is that struct or that command, else null.
  template <typename Body>
  const Body* as() const {
    if (kind != kKindOf<Body>) return nullptr;
    if constexpr (kKindOf<Body> == event::Kind::command) {
      const bool matches = command()->body_type() == command::BodyTraits<Body>::enum_value;
      return matches ? static_cast<const Body*>(command()->body()) : nullptr;
    } else {
      return reinterpret_cast<const Body*>(body.data());
    }
  }

  // Calls `visitor` with the struct, or with the body of the command.
  template <typename Visitor>
  decltype(auto) visit(Visitor&& visitor) const {
    switch (kind) {
#define RETICK_X(name, Type) \
  case event::Kind::name:    \
    return visitor(*reinterpret_cast<const event::Type*>(body.data()));
      RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X
      case event::Kind::command:
        break;
    }
    switch (command()->body_type()) {
#define RETICK_X(Type)      \
  case command::Body::Type: \
    return visitor(*static_cast<const command::Type*>(command()->body()));
      RETICK_COMMANDS(RETICK_X)
#undef RETICK_X
      case command::Body::NONE:
        break;
    }
    break_invariant("an event has a known kind", __FILE_NAME__, __LINE__);
  }
};

// Finishes the body that `build(builder)` makes as a Command. An empty account is the server itself.
template <typename Build>
Bytes make_command(std::string_view account, Build build) {
  flatbuffers::FlatBufferBuilder builder(256);
  [&]<typename Body>(flatbuffers::Offset<Body> body) {
    const auto name = account.empty() ? 0 : builder.CreateString(account.data(), account.size());
    builder.Finish(command::CreateCommand(builder, name, command::BodyTraits<Body>::enum_value, body.Union()));
  }(build(builder));
  return Bytes(view(builder));
}

}  // namespace retick
