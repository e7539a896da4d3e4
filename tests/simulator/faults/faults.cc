#include "tests/simulator/faults/faults.h"

namespace retick::sim {

Faults::Faults(Stage& stage, ServerNode& server, std::deque<ExecutorNode>& hosts, std::deque<XxlNode>& xxl_hosts)
    : stage_(stage), server_(server), hosts_(hosts), xxl_hosts_(xxl_hosts) {
  const std::size_t odds = stage.chance.any({1, 2, 4, 6});
  for (const std::vector<Kind>& family : {server_faults(), executor_faults(), xxl_faults()}) {
    for (const Kind& kind : family) {
      if (stage.chance.one_in(odds)) kinds_.push_back(kind);
    }
  }
  if (!kinds_.empty()) plan_next();
}

std::vector<Faults::Kind> Faults::server_faults() {
  const auto freeze = [this] {
    const Micros time = stage_.a_while();
    if (!server_.alive()) return;
    stage_.truth.outages.push_back({Reason::server_stalled, {stage_.now(), stage_.now() + time}});
    server_.freeze(time);
  };
  const auto a_step = [this] { return stage_.chance.up_to(stage_.chance.any<Micros>({900ms, 4s, 30s})); };
  const auto back_up_or_restore = [this] { stage_.chance.one_in(2) ? server_.back_up() : server_.restore(); };
  return {{"server crash", [this] { server_.kill(); }},
          {"server crash at a call", [this] { server_.kill_at_call(1 + stage_.chance.below(6)); }},
          {"server power loss", [this] { server_.kill(/*power_loss=*/true); }},
          {"server stop", [this] { server_.stop(); }},
          {"server freeze", freeze},
          {"disk stall", [this] { server_.stall_disk(stage_.a_while()); }},
          {"failed sync", [this] { server_.fail_next_sync(); }},
          {"backup or restore", back_up_or_restore},
          {"clock forward", [this, a_step] { step_clock(a_step()); }},
          {"clock back", [this, a_step] { step_clock(-a_step()); }}};
}

std::vector<Faults::Kind> Faults::executor_faults() {
  using Side = Connection::Side;
  const auto reset = [](Connection& connection, Side) {
    connection.reset(Connection::kServer);
    connection.reset(Connection::kExecutor);
  };
  const auto half_open = [](Connection& connection, Side side) {
    connection.deafen(Connection::kServer);
    connection.deafen(Connection::kExecutor);
    connection.reset(side);
  };
  const auto one_way = [](Connection& connection, Side side) { connection.deafen(side); };
  const auto delay = [this](Connection& connection, Side side) { connection.delay(side, stage_.a_while()); };
  const auto congest = [this](Connection& connection, Side) { connection.congest(stage_.a_while()); };
  // A simulation would not do the same with two draws in one expression, whose order is the compiler's choice.
  const auto for_a_while = [this](auto harm) {
    return [this, harm] {
      const Micros time = stage_.a_while();
      harm(host(), time);
    };
  };
  return {{"executor crash", [this] { host().kill(); }},
          {"executor crash at a call", [this] { host().kill_at_call(1 + stage_.chance.below(6)); }},
          {"executor power loss", [this] { host().kill(/*power_loss=*/true); }},
          {"executor stop", [this] { host().signal(); }},
          {"executor freeze", for_a_while([](ExecutorNode& node, Micros time) { node.freeze(time); })},
          {"executor disk full", for_a_while([](ExecutorNode& node, Micros time) { node.disk().fill(time); })},
          {"partition", for_a_while([](ExecutorNode& node, Micros time) { node.partition(time); })},
          {"connection reset", [this, reset] { on_connection(reset); }},
          {"connection half-open", [this, half_open] { on_connection(half_open); }},
          {"connection one-way", [this, one_way] { on_connection(one_way); }},
          {"connection delayed", [this, delay] { on_connection(delay); }},
          {"connection congested", [this, congest] { on_connection(congest); }}};
}

std::vector<Faults::Kind> Faults::xxl_faults() {
  if (xxl_hosts_.empty()) return {};
  const auto on_host = [this](void (*harm)(XxlNode&, Micros)) {
    return [this, harm] {
      const Micros time = stage_.a_while();
      XxlNode& node = stage_.chance.among(xxl_hosts_);
      stage_.trace("  of {}, for {} ms", node.name(), time / 1ms);
      harm(node, time);
    };
  };
  return {{"XXL-JOB executor crash", on_host([](XxlNode& node, Micros) { node.kill(); })},
          {"XXL-JOB executor power loss", on_host([](XxlNode& node, Micros) { node.kill(/*power_loss=*/true); })},
          {"XXL-JOB executor stop", on_host([](XxlNode& node, Micros) { node.stop(); })},
          {"XXL-JOB executor freeze", on_host([](XxlNode& node, Micros time) { node.freeze(time); })},
          {"XXL-JOB executor partition", on_host([](XxlNode& node, Micros time) { node.partition(time); })}};
}

void Faults::plan_next() {
  stage_.timeline.after(stage_.chance.up_to(stage_.mix.fault_gap), [this] {
    if (!stage_.stormy()) return;
    Task strike = [this, &kind = stage_.chance.among(kinds_)] {
      if (!stage_.stormy()) return;
      stage_.trace("fault: {}", kind.name);
      stage_.reach("fault", kind.name);
      kind.strike();
    };
    if (stage_.chance.one_in(2)) {
      strike();
    } else {
      stage_.ambush = std::move(strike);
    }
    plan_next();
  });
}

void Faults::step_clock(Micros step) {
  stage_.trace("the clock steps by {} ms", step / 1ms);
  stage_.timeline.clock.step_wall(step);
  stage_.truth.outages.push_back({Reason::clock_step, {stage_.now(), stage_.now()}});
}

void Faults::on_connection(const std::function<void(Connection&, Connection::Side)>& harm) {
  const ExecutorNode& chosen = host();
  const Connection::Side side = stage_.chance.any({Connection::kServer, Connection::kExecutor});
  stage_.trace("  of {}, towards the {}", chosen.name(), side == Connection::kServer ? "server" : "executor");
  if (const auto connection = chosen.connection()) harm(*connection, side);
}

}  // namespace retick::sim
