#include "engine/engine.h"

#include "engine/limits.h"
#include "engine/rules/context.h"
#include "engine/rules/definitions.h"
#include "engine/rules/dispatch.h"
#include "engine/rules/outcome.h"
#include "engine/rules/queue.h"
#include "engine/rules/registry.h"
#include "engine/rules/slots.h"
#include "engine/rules/ticks.h"

namespace retick {
namespace {

using namespace rules;

template <typename Table>
Table table_named(const ByName<Table>& tables, const flatbuffers::String* name) {
  const auto found = tables.find(view(name));
  return found != tables.end() ? found->second : nullptr;
}

// Which rule answers which input.
class Responder {
 public:
  // Before the input is applied.
  Responder(Context& context, const Event& input)
      : context_(context), state_(context.state()), text_(input.text), last_tick_(state_.clock) {
    if (const auto* save = input.as<command::SaveJob>()) former_ = former_of(state_, save->job());
    if (const auto* zone = input.as<command::SetZone>()) former_zone_ = table_named(state_.zones, zone->name());
    if (const auto* days = input.as<command::SetCalendar>()) former_days_ = table_named(state_.calendars, days->name());
  }

  void operator()(const event::Tick&) { ticked(context_, last_tick_); }
  void operator()(const event::Acknowledged& answer) { weigh_answer(context_, answer); }
  void operator()(const event::Reported& reported) { take_report(context_, reported); }
  void operator()(const event::Traced& traced) { take_finding(context_, traced); }

  void operator()(const command::Started&) { server_started(context_); }
  void operator()(const command::Restored&) { restored(context_); }
  void operator()(const command::Release&) { released(context_); }
  void operator()(const command::SetZone& zone) { zone_changed(context_, view(zone.name()), former_zone_.get()); }
  void operator()(const command::SetCalendar& calendar) {
    calendar_changed(context_, view(calendar.name()), former_days_.get());
  }
  void operator()(const command::SetXxlGroup& set) { context_.orders.xxl_groups.push_back(set.group()); }
  void operator()(const command::PauseGroup& pause) { group_hold_changed(context_, pause.group()); }
  void operator()(const command::RemoveGroup& remove) { group_removed(context_, remove.group()); }

  void operator()(const command::SaveJob& save) { job_saved(context_, job_of(save), former_); }
  void operator()(const command::PauseJob& pause) { hold_changed(context_, job_of(pause), Reason::resumed); }
  void operator()(const command::RemoveJob& remove) { hold_changed(context_, job_of(remove), Reason::none); }
  void operator()(const command::KillRun& request) { kill(context_, request.run()); }
  void operator()(const command::RunJob& request) {
    trigger_by_hand(context_, job_of(request), request.executor(), text_);
  }
  void operator()(const command::Backfill& request) {
    backfill(context_, job_of(request), {instant(request.first_ms()), instant(request.last_ms())});
  }

  void operator()(const command::Register& registration) { executor_changed(context_, registration.executor()); }
  void operator()(const command::Leave& leave) { executor_changed(context_, leave.executor()); }
  void operator()(const command::Disconnect& disconnect) { executor_changed(context_, disconnect.executor()); }
  void operator()(const command::DrainExecutor& drain) { executor_changed(context_, drain.executor()); }

  // The other inputs only change the state, or are only for the record.
  void operator()(const auto&) {}

 private:
  const Job& job_of(const auto& body) const { return state_.jobs[body.job()]; }

  Context& context_;
  const State& state_;
  TextView text_;
  event::Tick last_tick_;
  Former former_;
  std::shared_ptr<const Zone> former_zone_;
  std::shared_ptr<const Calendar> former_days_;
};

}  // namespace

Engine::Engine(State state) : context_(std::make_unique<Context>(std::move(state))) { begin_batch(); }
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::step(const Event& input) {
  RETICK_CHECK(is_input(input.kind));
  Responder responder(*context_, input);
  context_->record(input);
  input.visit(responder);
  fill_vacancies(*context_);
}

const State& Engine::state() const { return context_->state(); }
Wake Engine::wake() const { return context_->agenda.wake(state()); }
const EventBuffer& Engine::events() const { return context_->events; }
Orders& Engine::orders() { return context_->orders; }

void Engine::begin_batch() {
  context_->events.reset(kRulesVersion, state().clock);
  context_->orders.dispatches.clear();
  context_->orders.stops.clear();
  context_->orders.xxl_groups.clear();
}

std::vector<RunId> Engine::runs_on(ExecutorId executor) const { return context_->agenda.runs_on(state(), executor); }

}  // namespace retick
