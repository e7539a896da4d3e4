// Journals for the tests of recovery and verification, and a way to forge one.
#pragma once

#include <functional>

#include "engine/snapshot/codec.h"
#include "tests/support/journal_builder.h"
#include "tools/replay/replayer.h"

namespace retick {

// Equal for equal states.
inline std::string encoded(const StateCut& cut) {
  std::string bytes;
  must(encode_snapshot(cut, [&](ByteView chunk) {
    bytes += as_chars(chunk);
    return Result<>();
  }));
  return bytes;
}

// The job "report" runs three times.
inline void short_story(JournalBuilder& builder) {
  builder.start();
  builder.add_executor("a");
  builder.add_job(JournalBuilder::every("report", Millis{1'000}), JournalBuilder::shell("echo quarterly"));
  builder.commit({{"token/admin", "a hashed secret"}});
  builder.run_for(Millis{3'000});
}

inline void add_varied_jobs(JournalBuilder& builder) {
  const auto add = [&](std::string name, int period_ms, const std::function<void(JobSpecT&)>& edit) {
    JobSpecT spec = JournalBuilder::every(std::move(name), Millis{period_ms});
    edit(spec);
    return builder.add_job(spec, JournalBuilder::shell("true"), /*new_script=*/true);
  };
  const JobId parent = add("parent", 900, [](JobSpecT& spec) { spec.route = Route::broadcast; });
  const JobId other = add("other", 1'700, [](JobSpecT& spec) { spec.route = Route::lfu; });
  add("child", 0, [&](JobSpecT& spec) {
    spec.schedule = ScheduleKind::none;
    spec.after = {parent, other};
    spec.after_mode = AfterMode::all;
  });
  add("retried", 1'100, [](JobSpecT& spec) {
    spec.retries = 2;
    spec.retry_delay_ms = 700;
    spec.timeout_ms = 400;
    spec.misfire = Misfire::all;
    spec.route = Route::lru;
  });
  add("cron", 0, [](JobSpecT& spec) {
    spec.schedule = ScheduleKind::cron;
    spec.cron = "*/2 * * * * ?";
    spec.calendar = "holidays";
    spec.overlap = Overlap::replace;
    spec.jitter_ms = 300;
  });
  add("sluggish", 400, [](JobSpecT& spec) {
    spec.overlap = Overlap::allow;
    spec.timeout_ms = 100;
  });
}

// One of many turns, the same for the same number, that between them take the state through most of what it can hold.
inline void eventful_turn(JournalBuilder& builder, std::uint32_t turn, std::vector<DispatchOrder>& open) {
  if (turn == 0) {
    builder.start();
    const std::vector<std::int32_t> excluded{21'000};
    const std::vector<std::int32_t> extra{21'003};
    builder.command([&](auto& b) { return command::CreateSetCalendarDirect(b, "holidays", &excluded, &extra); });
    add_varied_jobs(builder);
  }
  if (turn % 23 == 22) builder.start(Millis{9'000});
  if (turn % 23 == 1) {
    builder.add_executor("a");
    builder.add_executor("b");
  }
  if (turn % 23 == 17) builder.command([](auto& b) { return command::CreateDisconnect(b, ExecutorId{2}); });
  if (turn % 7 == 5) {
    builder.command([](auto& b) { return command::CreateRunJob(b, JobId{2}, ExecutorId{1}); },
                    JournalBuilder::shell("x"));
  }
  if (turn % 11 == 9) builder.command([&](auto& b) { return command::CreatePauseJob(b, JobId{5}, turn % 2 == 1); });
  if (turn % 20 == 12 || turn % 20 == 13) {
    builder.command([&](auto& b) { return command::CreateDrainExecutor(b, ExecutorId{1}, turn % 2 == 0); });
  }
  if (turn % 30 == 28 || turn % 30 == 29) {
    builder.command([&](auto& b) { return command::CreatePauseGroup(b, JournalBuilder::kGroup, turn % 2 == 0); });
  }
  if (turn % 23 == 19) builder.command([](auto& b) { return command::CreateLeave(b, ExecutorId{1}); });
  if (turn == 60) builder.command([](auto& b) { return command::CreateRemoveJob(b, JobId{6}); });
  if (turn == 64) {
    const RunId last_run{std::to_underlying(builder.state().last_run) + 1'000};
    builder.command([&](auto& b) { return command::CreateRestoredDirect(b, "backup", false, last_run); });
  }
  if (turn == 66) builder.command([](auto& b) { return command::CreateRelease(b); });
  builder.advance(Millis{450});

  for (DispatchOrder& order : builder.take_dispatches()) {
    if (order.job == JobId{6}) {
      builder.step(Event::of(event::Acknowledged(order.run, order.job, 900'000)));
    } else if (order.number % 4 != 0) {
      builder.acknowledge(order);
    }
    open.push_back(std::move(order));
  }
  std::erase_if(open, [&](const DispatchOrder& order) {
    if ((order.number + turn) % 2 != 0 || (order.job == JobId{6} && turn % 16 > 1)) return false;
    builder.report(order, order.number % 5 == 0 ? Status::failed : Status::succeeded, "done");
    return true;
  });
  builder.commit();
}

// May change the events of a batch, and its rules. What a new event refers to must outlive the forging.
using Forgery = std::function<void(const BatchHeader& header, std::vector<Event>& events, std::uint32_t& rules)>;

// Copies a journal with a sound chain over whatever `forge` makes of it.
inline void copy_forged(const Journal& journal, const std::filesystem::path& data, const Forgery& forge) {
  JournalWriter writer = must(JournalWriter::open(data));
  BatchCursor cursor = journal.forwards();
  while (const Batch* batch = must(cursor.next())) {
    std::vector<Event> events = events_of(batch->events);
    std::uint32_t rules = batch->events.rules;
    forge(batch->header, events, rules);
    EventBuffer buffer;
    buffer.reset(rules, batch->events.opening);
    for (const Event& event : events) buffer.add(event);
    JournalHead head = writer.head();
    const std::uint64_t epoch = batch->header.epoch;
    must(writer.append(epoch, writer.head().seq, {BatchEncoder().encode(buffer.list(), epoch, head)}));
  }
}

}  // namespace retick
