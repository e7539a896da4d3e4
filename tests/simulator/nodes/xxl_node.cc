#include "tests/simulator/nodes/xxl_node.h"

namespace retick::sim {
namespace {

constexpr Micros kResendInterval = 4s;
constexpr const char* kYes = R"({"code":200})";
constexpr const char* kNoLog = R"({"code":200,"content":{"toLineNum":0,"logContent":"readLog fail"}})";
constexpr const char* kBusy = R"({"code":500,"msg":"it is running"})";

xxl::Sender fleet_sender() { return {{{std::string(xxl::kSharedTokenAccount)}}, "host"}; }

}  // namespace

XxlNode::XxlNode(Stage& stage, Checker& checker, ServerNode& server, const std::string& address)
    : Process(stage, address), checker_(checker), server_(server), resends_(!stage.chance.one_in(4)) {
  stage.truth.hosts[address];
}

void XxlNode::start() {
  launch([this] { keep_registering(); });
}

void XxlNode::stop() {
  after({}, [this] {
    leaving_ = true;
    call_server([this](xxl::Gateway& gateway) { gateway.withdraw(fleet_sender(), {kXxlGroup, name()}, [](auto) {}); });
    after(stage_.a_while(), [this] { kill(); });
  });
}

void XxlNode::perish() {
  for (const auto& [run, job] : std::exchange(going_, {})) stage_.truth.work[run].going = false;
  unacknowledged_.clear();
  leaving_ = false;
  stage_.timeline.after(stage_.a_while() + 100ms, [this] { start(); });
}

// A job's runs go one at a time, so a quick job could never work off its backlog over a network that stays slow.
Micros XxlNode::latency() { return stage_.chance.up_to(stage_.stormy() ? stage_.mix.latency : 3ms); }

std::optional<Micros> XxlNode::passage() {
  const Micros usual = latency();
  if (!is_cut_off()) return usual;
  return stage_.chance.one_in(2) ? std::optional(cut_off_until_ - stage_.now() + usual) : std::nullopt;
}

void XxlNode::call_server(std::move_only_function<void(xxl::Gateway&)> call) {
  if (const std::optional<Micros> time = passage()) {
    server_.after(*time, [this, call = std::move(call)]() mutable { call(server_.gateway()); });
  }
}

void XxlNode::keep_registering() {
  if (leaving_) return;
  call_server([this](xxl::Gateway& gateway) {
    // The journal leaves out a sign of life that follows another within a second.
    gateway.enrol(fleet_sender(), {kXxlGroup, name()}, [this, heard = stage_.now() - 1s](const Admitted<>& outcome) {
      if (outcome) stage_.truth.hosts[name()].heard.push_back(heard);
    });
  });
  after(stage_.mix.expiry / 3, [this] { keep_registering(); });
}

std::string XxlNode::answer(std::string_view path, std::string_view body) {
  call_out();
  if (path == "/beat") return kYes;
  if (path == "/log") return stage_.truth.work.contains(RunId{number_in_json(body, "logId")}) ? kYes : kNoLog;
  const JobId job{static_cast<std::uint32_t>(number_in_json(body, "jobId"))};
  const auto is_of_job = [&](const auto& entry) { return entry.second == job; };
  if (path == "/idleBeat") return std::ranges::any_of(going_, is_of_job) ? kBusy : kYes;
  if (path == "/kill") {
    for (const auto& entry : going_) {
      if (!is_of_job(entry) || stage_.strikes(stage_.mix.deaf)) continue;
      after(stage_.chance.up_to(300ms), [this, run = entry.first] { end_work(run, false); });
    }
    return kYes;
  }
  RETICK_CHECK(path == "/run");
  if (stage_.strikes(10 * stage_.mix.failing)) return R"({"code":500,"msg":"no such handler"})";
  begin_work(RunId{number_in_json(body, "logId")}, job);
  return kYes;
}

void XxlNode::begin_work(RunId run, JobId job) {
  stage_.trace("{} starts run {}", name(), number(run));
  checker_.on_start(run);
  going_[run] = job;
  stage_.tempt();
  const bool fails = stage_.strikes(stage_.mix.failing);
  const Micros time = stage_.chance.up_to(stage_.stormy() ? stage_.mix.work_time : 5ms);
  after(stage_.strikes(stage_.mix.hanging) ? stage_.rest_of_storm() : time,
        [this, run, fails] { end_work(run, !fails); });
}

void XxlNode::end_work(RunId run, bool succeeded) {
  if (going_.erase(run) == 0) return;
  stage_.truth.work[run] = {.going = false, .succeeded = succeeded};
  unacknowledged_.insert(run);
  report({run, succeeded ? 200 : 500});
  if (stage_.strikes(stage_.mix.repeating)) report({run, succeeded ? 200 : 500});
}

void XxlNode::report(const xxl::Callback& callback) {
  if (!unacknowledged_.contains(callback.run)) return;
  call_server([this, callback](xxl::Gateway& gateway) {
    gateway.report(fleet_sender(), {callback}, [this, run = callback.run](const Admitted<>& outcome) {
      if (!outcome) return;
      server_.call_out();
      checker_.on_settled(run);
      if (const std::optional<Micros> time = passage()) after(*time, [this, run] { unacknowledged_.erase(run); });
    });
  });
  if (resends_) after(kResendInterval, [this, callback] { report(callback); });
}

}  // namespace retick::sim
