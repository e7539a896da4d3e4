#include "server/xxl/executors/gateway.h"

#include <algorithm>

#include "engine/limits.h"
#include "server/sessions/greeting.h"
#include "server/xxl/executors/logs.h"
#include "server/xxl/executors/refusal_log.h"
#include "server/xxl/executors/results.h"

namespace retick::xxl {

struct Gateway::Parts {
  explicit Parts(Fleet given) : fleet(std::move(given)) {}

  void answer(Admitted<> outcome, Done done) {
    if (!outcome) return done(std::move(outcome));
    fleet.scheduler.when_durable([done = std::move(done)]() mutable { done({}); });
  }

  void stop_if_quiet() {
    const auto is_busy = [](const auto& entry) { return entry.second->line.has_runs_in_flight(); };
    if (when_quiet && std::ranges::none_of(registry.stations(), is_busy)) std::exchange(when_quiet, nullptr)();
  }

  Fleet fleet;
  Registry registry{fleet};
  Logs logs{fleet, registry};
  RefusalLog refusals;
  std::vector<Station*> touched;  // By the orders that are being released.
  Scheduler::Effect when_quiet;
};

Gateway::Gateway(Scheduler& scheduler, const Clock& clock, http::Client& client, const Keyring& keyring,
                 Archive& archive, const Options& options)
    : parts_(
          std::make_unique<Parts>(Fleet{scheduler, clock, client, keyring, archive, options.timeout, options.expiry})) {
}

Gateway::~Gateway() = default;

void Gateway::start(std::span<const std::string_view> former_accounts) { parts_->registry.start(former_accounts); }

void Gateway::stop(Scheduler::Effect done) {
  Fleet& fleet = parts_->fleet;
  fleet.stopping = true;
  if (parts_->registry.stations().empty()) return done();
  // All go out of use before any run comes back, or it would only be routed to the next.
  for (const auto& [id, station] : parts_->registry.stations()) {
    const Executor* row = fleet.row_for_input(id);
    if (row != nullptr && row->presence == event::Presence::connected)
      submit_disconnect(fleet, id, "the server stopped");
  }
  for (const auto& [id, station] : parts_->registry.stations()) station->line.give_back_unwanted();
  fleet.scheduler.when_durable([parts = parts_.get(), done = std::move(done)]() mutable {
    parts->when_quiet = std::move(done);
    parts->stop_if_quiet();
  });
}

void Gateway::release(Orders& orders, Micros held) {
  Registry& registry = parts_->registry;
  for (const GroupId group : orders.xxl_groups) registry.follow(group);
  if (registry.stations().empty()) return;

  const Micros deadline = parts_->fleet.clock.steady() + kLateMax;
  std::vector<Station*>& touched = parts_->touched;
  std::erase_if(orders.dispatches, [&](DispatchOrder& order) {
    Station* station = registry.find(order.executor);
    if (station == nullptr) return false;
    if (held > kLateMax) {
      report_unsent(parts_->fleet.scheduler, order, Reason::withheld);
      return true;
    }
    if (!std::exchange(station->has_orders, true)) touched.push_back(station);
    station->line.enqueue(std::move(order), deadline);
    return true;
  });
  std::erase_if(orders.stops, [&](const StopOrder& order) {
    Station* station = registry.find(order.executor);
    if (station == nullptr) return false;
    station->health.check_account();
    station->line.give_back_unwanted();
    station->killer.stop(order.run);
    return true;
  });
  for (Station* station : touched) {
    station->has_orders = false;
    station->health.check_account();
    if (!station->health.in_use()) station->line.give_back_unwanted();
    station->line.wake();
  }
  touched.clear();
}

void Gateway::keep_alive() {
  if (parts_->fleet.scheduler.ended()) return;
  parts_->refusals.flush(parts_->fleet.clock.steady());
  parts_->registry.keep_alive();
  for (const auto& [id, station] : parts_->registry.stations()) {
    station->health.keep_alive();
    station->line.give_back_unwanted();
    station->killer.keep_alive();
    station->vigil.keep_alive();
  }
  parts_->stop_if_quiet();
}

void Gateway::enrol(const Sender& sender, const Registration& registration, Done done) {
  parts_->answer(parts_->registry.enrol(sender, registration), std::move(done));
}

void Gateway::withdraw(const Sender& sender, const Registration& registration, Done done) {
  parts_->answer(parts_->registry.withdraw(sender, registration), std::move(done));
}

void Gateway::report(Sender sender, std::vector<Callback> callbacks, Done done) {
  take_callbacks(parts_->fleet, parts_->registry, std::move(sender), std::move(callbacks), std::move(done));
}

void Gateway::log_refusal(std::string_view host, std::string_view endpoint, std::string_view cause) {
  parts_->refusals.add(host, endpoint, cause, parts_->fleet.clock.steady());
}

bool Gateway::serves(ExecutorId executor) const { return parts_->registry.find(executor) != nullptr; }

void Gateway::read_log(RunId run, std::int64_t from_line, LogDone done) {
  parts_->logs.read_lines(run, from_line, std::move(done));
}

void Gateway::read_output(RunId run, std::uint64_t offset, OutputDone done) {
  parts_->logs.read_bytes(run, offset, std::move(done));
}

}  // namespace retick::xxl
