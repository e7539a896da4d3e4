#include "tests/xxl_executors/rig.h"

#include <spdlog/spdlog.h>

#include "server/commands/start_up.h"
#include "server/commands/xxl_groups.h"
#include "tests/support/must.h"
#include "tests/world/commands.h"
#include "tests/world/replays.h"

namespace retick::xxl {
namespace {

std::string address_of(const std::string& name) { return "http://" + name + "/"; }

}  // namespace

std::vector<std::string> Peer::bodies(std::string_view path) const {
  std::vector<std::string> found;
  for (const Heard& request : heard) {
    if (request.path == path) found.push_back(request.body);
  }
  return found;
}

class Rig::FakePool final : public http::Pool {
 public:
  FakePool(Rig& rig, Peer& peer, Owner& owner, std::size_t size) : rig_(rig), peer_(peer), owner_(owner), size_(size) {
    rig_.pools_.push_back(this);
  }
  ~FakePool() override { std::erase(rig_.pools_, this); }

  Result<> set_headers(const http::Pairs& headers) override {
    token_.clear();
    for (const auto& [name, value] : headers) {
      if (name == "XXL-JOB-ACCESS-TOKEN") token_ = value;
    }
    return {};
  }

  void wake() override {
    dialling_ = !peer_.listens && owner_.waiting() > 0;
    while (peer_.listens && flights_.size() < size_ && owner_.waiting() > 0) {
      const std::optional<http::Post> post = owner_.take();
      if (!post) return;
      peer_.heard.push_back({std::string(post->path), std::string(post->body), token_});
      const Said& said = peer_.says[std::string(post->path)];
      flights_.push_back({post->id, rig_.clock.steady() + std::min(said.delay, post->timeout),
                          said.delay < post->timeout ? std::optional(said) : std::nullopt});
    }
  }

  // Says whether anything happened.
  bool deliver() {
    if (flights_.empty() && std::exchange(dialling_, false)) {
      ++peer_.dials_refused;
      owner_.on_unreachable("connection refused");
      return true;
    }
    const auto due =
        std::ranges::find_if(flights_, [&](const Flight& next) { return next.end <= rig_.clock.steady(); });
    if (due == flights_.end()) return false;
    const Flight flight = std::move(*due);
    flights_.erase(due);
    if (flight.said) {
      owner_.on_reply(flight.id, flight.said->status, flight.said->body);
    } else {
      owner_.on_no_answer(flight.id, {http::NoAnswer::Kind::kTimedOut, "no reply in time"});
    }
    wake();
    return true;
  }

 private:
  struct Flight {
    std::uint64_t id = 0;
    Micros end{};
    std::optional<Said> said;
  };

  Rig& rig_;
  Peer& peer_;
  Owner& owner_;
  std::size_t size_;
  std::string token_;
  bool dialling_ = false;
  std::vector<Flight> flights_;
};

Rig::Rig() {
  spdlog::set_level(spdlog::level::off);
  start();
}

Rig::~Rig() {
  gateway.reset();
  EXPECT_EQ(error_message(check_replay(log.batches(), 2)), "(no error)");
}

std::unique_ptr<http::Pool> Rig::open(const ServerUrl& url, http::Pool::Owner& owner, const http::PoolLimits& limits) {
  return std::make_unique<FakePool>(*this, peers[url.address.host], owner, limits.connections_max);
}

std::optional<std::string_view> Rig::secret_of(std::string_view account, GroupId) const {
  if (account == kNoTokenAccount) return "";
  const auto found = secrets.find(account);
  return found != secrets.end() ? std::optional<std::string_view>(found->second) : std::nullopt;
}

void Rig::look_up(std::vector<RunId> runs, Archive::Done done) {
  std::vector<SentRun> found = past;
  std::erase_if(found, [&](const SentRun& run) { return !std::ranges::binary_search(runs, run.id); });
  done(std::move(found));
}

void Rig::start(std::span<const std::string_view> former_accounts) {
  scheduler_ = std::make_unique<Scheduler>(clock, log, caught_up({}, log.batches()), log.head());
  gateway = std::make_unique<Gateway>(*scheduler_, clock, *this, *this, *this, Options());
  const auto release = [this](Orders& orders, Micros held) { gateway->release(orders, held); };
  scheduler_->start({Millis{60'000}, {65'536, 4'096}}, {release, [](const Error&) {}}, 1);
  prepare_journal(*scheduler_);
  gateway->start(former_accounts);
  settle();
}

void Rig::stop() {
  bool stopped = false;
  gateway->stop([&] { scheduler_->stop([&] { stopped = true; }); });
  for (int round = 0; round < 20 && !stopped; ++round) pass(Gateway::kKeepAliveInterval);
  EXPECT_TRUE(stopped);
  crash();
}

void Rig::crash() {
  log.lose();
  gateway.reset();
  scheduler_.reset();
}

void Rig::settle() {
  for (int turns = 0;; ++turns) {
    RETICK_CHECK(turns < 100'000);
    bool moved = false;
    for (FakePool* pool : pools_) moved = pool->deliver() || moved;
    moved = scheduler_->end_turn() <= clock.wall() || moved;
    if (log.has_commit_in_flight() && !disk_stalled) {
      log.sync()({});
    } else if (!moved) {
      return;
    }
  }
}

void Rig::pass(Micros time) {
  settle();
  for (const Micros end = clock.steady() + time; clock.steady() < end;) {
    clock.advance(Gateway::kKeepAliveInterval);
    for (const auto& [name, peer] : peers) {
      if (peer.beats && clock.steady() % std::chrono::seconds{30} == Micros{0}) beat(name);
    }
    gateway->keep_alive();
    settle();
  }
}

void Rig::beat(const std::string& name) {
  gateway->enrol({{{peers[name].account}}, "10.0.0.1"}, {"billing", address_of(name)}, [](const Admitted<>&) {});
}

Peer& Rig::enrol(const std::string& name) {
  beat(name);
  settle();
  return peers[name];
}

void Rig::withdraw(const std::string& name) {
  peers[name].beats = false;
  gateway->withdraw({{{peers[name].account}}}, {"billing", address_of(name)}, [](const Admitted<>&) {});
  settle();
}

void Rig::type_addresses(const std::vector<std::string>& names) {
  XxlGroup xxl;
  std::ranges::transform(names, std::back_inserter(xxl.addresses), address_of);
  Admission admission(*scheduler_, "admin");
  const Group* group = state().find_group("billing");
  EXPECT_TRUE(group != nullptr ? set_xxl_group(admission, *group, xxl).has_value()
                               : add_xxl_group(admission, "billing", xxl).has_value());
  settle();
}

void Rig::order(const std::string& line) {
  EXPECT_EQ(operate(*scheduler_, line), "");
  settle();
}

RunId Rig::run(const std::string& keys) {
  if (state().find_job("job") == nullptr) order("add job group=billing " + keys);
  const RunId id = next_id(state().last_run);
  order("run job");
  return id;
}

bool Rig::report(std::vector<Callback> callbacks) {
  const auto acknowledged = std::make_shared<bool>(false);
  gateway->report({{{std::string(kSharedTokenAccount)}}}, std::move(callbacks),
                  [acknowledged](const Admitted<>& outcome) { *acknowledged = outcome.has_value(); });
  settle();
  return *acknowledged;
}

const Executor& Rig::executor(const std::string& name) const {
  const Executor* found = state().find_executor(state().find_group("billing")->id, address_of(name));
  RETICK_CHECK(found != nullptr);
  return *found;
}

std::vector<Event> Rig::events() const {
  std::vector<Event> all;
  for (const Bytes& stored : log.batches()) {
    must(Batch::decode(stored.view())).events.for_each([&](const Event& event) { all.push_back(event); });
  }
  return all;
}

std::string Rig::fate(RunId run) const {
  if (const retick::Run* open = state().runs.find(run)) return EnumNameStatus(open->status);
  for (const Event& event : events()) {
    const auto* closed = event.as<event::Closed>();
    if (closed == nullptr || closed->run() != run) continue;
    const std::string status = EnumNameStatus(closed->status());
    return closed->reason() == Reason::none ? status : status + ' ' + EnumNameReason(closed->reason());
  }
  return "never opened";
}

}  // namespace retick::xxl
