// Drives a real Engine as a server would, on a clock of its own, and writes a real journal. Link retick::history.
//
//   JournalBuilder builder(folder.path());
//   builder.start();
//   builder.add_executor("a");
//   builder.add_job(JournalBuilder::every("report", 1s));
//   builder.run_for(10s);
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "engine/limits.h"
#include "history/recovery.h"
#include "journal/writer.h"
#include "tests/support/must.h"

namespace retick {

class JournalBuilder {
 public:
  static constexpr Instant kStart = instant(1'798'761'600'000);  // 2027-01-01T00:00:00Z
  static constexpr GroupId kGroup{1};                            // "default"

  // Goes on from where the folder's journal ends, if it has one.
  explicit JournalBuilder(const std::filesystem::path& data)
      : writer_(must(JournalWriter::open(data))),
        engine_(must(recover(writer_.journal())).state),
        epoch_(writer_.head().epoch + 1),
        now_(state().seq == 0 ? kStart : state().now()),
        elapsed_(state().elapsed_now()) {
    engine_.begin_batch();
  }

  static JobSpecT every(std::string name, Millis period) {
    JobSpecT spec;
    spec.name = std::move(name);
    spec.group = kGroup;
    spec.schedule = ScheduleKind::every;
    spec.period_ms = period.count();
    spec.anchor_ms = to_ms(kStart);
    spec.zone = "UTC";
    return spec;
  }

  static Text shell(std::string command) {
    ActionT action;
    action.kind = ActionKind::shell;
    action.source = std::move(command);
    return Text::seal(pack(action).view());
  }

  const State& state() const { return engine_.state(); }
  const Engine& engine() const { return engine_; }
  Journal journal() const { return writer_.journal(); }
  const JournalWriter& writer() const { return writer_; }
  const JournalHead& head() const { return writer_.head(); }
  Instant now() const { return now_; }

  // Nothing reaches the disk before commit(), which start(), advance(), run_for() and snapshot() call.
  void step(const Event& input) { engine_.step(input); }
  template <typename Build>
  void command(Build build, const Text& text = {}, std::string_view account = "admin") {
    const Bytes bytes = make_command(account, build);
    step(Event::of(bytes, text.view()));
  }

  void commit(std::vector<SideRecord> records = {}) {
    if (engine_.events().size() == 0) return;
    JournalHead next = head();
    must(writer_.append(epoch_, head().seq,
                        {encoder_.encode(engine_.events().list(), epoch_, next), std::move(records)}));
    for (const DispatchOrder& order : engine_.orders().dispatches) dispatches_.push_back(order);
    engine_.orders() = {};
    engine_.begin_batch();
  }

  void snapshot() {
    commit();
    must(save_snapshot(journal().folder(), state().cut(), head()));
  }

  // A server process begins, `downtime` after the last one's last tick. The first adds the zone UTC and kGroup.
  void start(Millis downtime = Millis{0}) {
    const bool first = state().seq == 0;
    now_ += downtime;
    tick(Reason::server_down);
    command(
        [](auto& b) { return command::CreateStarted(b, b.CreateString("test"), 7, 11, command::CreateSettings(b)); },
        {}, "");
    if (first) {
      const std::vector<command::Offset> offsets{{0, 0}};
      command([&](auto& b) { return command::CreateSetZoneDirect(b, "UTC", &offsets); }, {}, "");
      command([](auto& b) { return command::CreateAddGroupDirect(b, kGroup, "default"); }, {}, "");
    }
    commit();
  }

  // Creates the job, or replaces the one of that name.
  JobId add_job(const JobSpecT& spec, const Text& action = shell("true"), bool new_script = false) {
    const Job* existing = state().find_job(spec.name);
    const JobId id = existing != nullptr ? existing->id : next_id(state().last_job);
    command([&](auto& b) { return command::CreateSaveJob(b, id, embed(b, pack(spec).view()), false, new_script); },
            action);
    return id;
  }

  // Connects it, anew or again. It needs no heartbeats for a day.
  ExecutorId add_executor(const std::string& name, GroupId group = kGroup) {
    const Executor* existing = state().find_executor(group, name);
    const ExecutorId id = existing != nullptr ? existing->id : next_id(state().last_executor);
    command([&](auto& b) {
      return command::CreateRegisterDirect(b, id, group, name.c_str(), 1, 100'000, 100'000, 86'400'000, false,
                                           "127.0.0.1:1", "test");
    });
    return id;
  }

  // The dispatches that have been committed since the last call.
  std::vector<DispatchOrder> take_dispatches() { return std::exchange(dispatches_, {}); }

  // The run is sent and starts.
  void acknowledge(const DispatchOrder& order) {
    step(Event::of(event::Sent(order.number, order.number, to_ms(now_) * 1000, order.executor)));
    step(Event::of(event::Acknowledged(order.run, order.job, 100)));
  }

  void report(const DispatchOrder& order, Status status = Status::succeeded, const std::string& message = "") {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(CreateReportDirect(builder, message.c_str()));
    const Text text = message.empty() ? Text() : Text::seal(view(builder));
    const std::int16_t exit_code = status == Status::succeeded ? 0 : 1;
    step(Event::of(event::Reported(order.run, to_ms(now_) * 1000, order.job, order.executor, 1, exit_code, status),
                   text.view()));
  }

  // Lets time pass, ticking whenever the engine asks. No executor answers.
  void advance(Millis time) {
    pass(time, [] {});
  }

  // The same, but each run starts and succeeds at once.
  void run_for(Millis time) {
    pass(time, [&] {
      while (!dispatches_.empty()) {
        for (const DispatchOrder& order : take_dispatches()) {
          acknowledge(order);
          report(order);
        }
        commit();
      }
    });
  }

  // Moves the clocks, which differ in a clock step, and ticks once.
  void jump(Millis wall, Millis steady) {
    now_ += wall;
    elapsed_ += steady;
    tick();
  }

 private:
  void tick(Reason after = Reason::none) {
    step(Event::of(event::Tick(to_ms(now_) * 1000, to_ms(elapsed_) * 1000, after)));
  }

  void pass(Millis time, auto answer) {
    const Instant end = now_ + time;
    commit();
    answer();
    while (now_ < end || engine_.wake().now) {
      const Wake wake = engine_.wake();
      Millis wait =
          wake.now ? Millis{0} : std::min({end - now_, kMarkInterval, wake.wall - now_, wake.deadline - elapsed_});
      wait = std::max(wait, Millis{wake.now ? 0 : 1});
      jump(wait, wait);
      commit();
      answer();
    }
  }

  JournalWriter writer_;
  Engine engine_;
  BatchEncoder encoder_;
  std::uint64_t epoch_;
  Instant now_;
  Elapsed elapsed_;
  std::vector<DispatchOrder> dispatches_;
};

}  // namespace retick
