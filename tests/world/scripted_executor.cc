#include "tests/world/scripted_executor.h"

#include "base/result.h"
#include "schemas/flat.h"

namespace retick {

void ScriptedExecutor::connect(std::unique_ptr<Link> link) {
  link_ = std::move(link);
  link_->start(*this);
  welcomed_ = false;
  std::vector<RunId> held;
  for (auto& [id, run] : held_) {
    held.push_back(id);
    run.reported = false;
  }
  flatbuffers::FlatBufferBuilder builder;
  const auto hello =
      wire::CreateHelloDirect(builder, name_.c_str(), manner.group.c_str(), "test", incarnation_, ++connection_,
                              manner.capacity, leaving_, journal_, &held, mark_incarnation_, mark_);
  builder.Finish(wire::CreateUpstream(builder, hello));
  link_->send(view(builder));
}

void ScriptedExecutor::restart(bool reboot) {
  hang_up();
  ++incarnation_;
  connection_ = 0;
  leaving_ = tell_leaving_ = false;
  if (reboot) mark_incarnation_ = 0;
  std::erase_if(held_, [](const auto& entry) { return entry.second.result == Status::none; });
}

bool ScriptedExecutor::finish(RunId run, Status status, std::string message) {
  const auto found = held_.find(run);
  if (found == held_.end() || found->second.result != Status::none) return false;
  found->second.result = status;
  found->second.message = std::move(message);
  return true;
}

void ScriptedExecutor::on_frame(ByteView frame) {
  const auto* message = verified_root<wire::Downstream>(frame);
  RETICK_CHECK(message != nullptr);
  if (const wire::Welcome* welcome = message->welcome()) {
    welcomed_ = true;
    refusal_.clear();
    journal_ = welcome->journal();
    mark_incarnation_ = incarnation_;
    mark_ = welcome->mark();
  } else if (const wire::Refusal* refusal = message->refusal()) {
    refusal_ = view(refusal->message());
  } else {
    RETICK_CHECK(welcomed_);
    obey(*message->orders());
  }
}

void ScriptedExecutor::obey(const wire::Orders& orders) {
  owes_heartbeat_ = true;
  for (const RunId id : view(orders.settled())) held_.erase(id);
  for (const wire::Dispatch* dispatch : tables(orders.dispatches())) {
    RETICK_CHECK(dispatch->number() > mark_);
    mark_ = dispatch->number();
    const Millis timeout =
        dispatch->timeout_ms() != 0 && manner.obeys_stops ? Millis{dispatch->timeout_ms()} : kForEver;
    held_[dispatch->run()] = {.job = dispatch->job(),
                              .answer_at = clock_.steady() + manner.answers_in,
                              .end_at = clock_.steady() + std::min(manner.takes, timeout),
                              .end_as = timeout < manner.takes ? Status::timed_out : manner.result};
    on_start_(*dispatch);
  }
  for (const wire::Stop& stop : view(orders.stops())) {
    if (manner.obeys_stops) finish(stop.run(), Status::killed);
  }
}

Micros ScriptedExecutor::next_action() const {
  Micros next = Micros::max();
  if (manner.frozen) return next;
  for (const auto& [id, run] : held_) {
    if (run.result != Status::none) continue;
    next = std::min(next, run.answered || !welcomed_ || !link_ ? run.end_at : std::min(run.answer_at, run.end_at));
  }
  return next;
}

void ScriptedExecutor::act() {
  if (manner.frozen) return;
  for (auto& [id, run] : held_) {
    if (run.result == Status::none && run.end_at <= clock_.steady()) run.result = run.end_as;
  }
  if (!link_ || !welcomed_) return;

  flatbuffers::FlatBufferBuilder builder;
  std::vector<RunId> accepted;
  std::vector<flatbuffers::Offset<wire::RunResult>> results;
  for (auto& [id, run] : held_) {
    if (run.result == Status::none) {
      if (run.answer_at <= clock_.steady() && !std::exchange(run.answered, true)) accepted.push_back(id);
    } else if (!std::exchange(run.reported, true)) {
      flatbuffers::FlatBufferBuilder report;
      report.Finish(CreateReportDirect(report, run.message.c_str()));
      const auto embedded = embed(builder, run.message.empty() ? ByteView() : view(report));
      results.push_back(wire::CreateRunResult(builder, id, run.job, run.result, 0, 0, 0, embedded));
    }
  }
  if (!std::exchange(owes_heartbeat_, false) && accepted.empty() && results.empty() && !tell_leaving_) return;
  const auto update =
      wire::CreateUpdateDirect(builder, accepted.empty() ? nullptr : &accepted, results.empty() ? nullptr : &results,
                               nullptr, nullptr, std::exchange(tell_leaving_, false));
  builder.Finish(wire::CreateUpstream(builder, 0, update));
  link_->send(view(builder));
}

}  // namespace retick
