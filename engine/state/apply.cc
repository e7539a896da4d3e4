#include "engine/state/apply.h"

#include "engine/state/changes.h"

namespace retick {
namespace changes {
namespace {

// These are on record for the decisions that follow them, or for the audit trail.
template <OneOf<event::Sent, event::Traced, command::Stopped, command::RunJob, command::Backfill, command::KillRun,
                command::IssueToken, command::RevokeToken, command::ChangeUser, command::Pruned>
              Body>
void change(State&, const Body&) {}

void change(State& state, const event::Tick& tick) {
  RETICK_CHECK(tick.elapsed_us() >= state.clock.elapsed_us());
  state.clock = tick;
}

void change(State& state, const event::Gap& gap) {
  const bool continues = state.gap.reason == gap.reason() && state.gap.to == instant(gap.from_ms());
  const Instant from = continues ? state.gap.from : instant(gap.from_ms());
  state.gap = {gap.reason(), from, instant(gap.to_ms()), next_id(state.last_run)};
  if (gap.reason() != Reason::clock_step) state.resumed = state.elapsed_now();
}

void change(State& state, const command::Started& started) {
  const command::Settings* settings = started.settings();
  RETICK_CHECK(settings != nullptr);
  state.journal = started.journal();
  state.seed = started.seed();
  state.settings = {Millis{settings->executor_wait_ms()}, {settings->fast_pool(), settings->slow_pool()}};
}

void change(State& state, const command::Restored& restored) {
  state.restored = state.seq;
  state.held = true;
  state.last_run = std::max(state.last_run, restored.last_run());
}

void change(State& state, const command::Release&) { state.held = false; }

void change(State& state, const command::SetZone& zone) {
  std::vector<OffsetChange> offsets;
  for (const command::Offset& offset : view(zone.offsets())) offsets.push_back({offset.at_s(), offset.offset_s()});
  state.zones[std::string(view(zone.name()))] = std::make_shared<const Zone>(std::move(offsets));
}

void change(State& state, const command::SetCalendar& calendar) {
  const auto days = [](std::span<const std::int32_t> list) { return std::vector(list.begin(), list.end()); };
  state.calendars[std::string(view(calendar.name()))] =
      std::make_shared<const Calendar>(Calendar{days(view(calendar.excluded())), days(view(calendar.extra()))});
}

void change(State& state, const command::RemoveCalendar& remove) {
  state.calendars.erase(std::string(view(remove.name())));
}

}  // namespace
}  // namespace changes

void apply(State& state, const Event& event) {
  ++state.seq;
  event.visit([&](const auto& body) {
    if constexpr (requires { changes::change(state, body, event); }) {
      changes::change(state, body, event);
    } else {
      using namespace changes;
      change(state, body);
    }
  });
}

}  // namespace retick
