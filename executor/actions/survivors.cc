#include "executor/actions/survivors.h"

#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "executor/actions/process_tree.h"
#include "executor/listing.h"
#include "executor/raw.h"

namespace retick::executor {
namespace {

constexpr std::string_view kRecordExtension = ".process";

struct ProcessRecord {
  RunKey key;
  std::int64_t started_us = 0;
  std::uint64_t boot = 0;
  std::uint64_t start_time = 0;
  JobId job = JobId::none;
  pid_t process = 0;
};

struct Survivor {
  ProcessRecord record;
  bool going = false;  // The command itself, and not only something that it started.
};

std::vector<Survivor> read_records(const Host& host) {
  std::vector<Survivor> survivors;
  for (const auto& path : list_folder(host.running)) {
    if (path.extension() != kRecordExtension) continue;
    const std::string contents = read_file(path).value_or("");
    std::string_view bytes = contents;
    if (const auto record = take_raw<ProcessRecord>(bytes); record && record->process > 1) {
      survivors.push_back({*record, record->boot == host.boot && start_time_of(record->process) == record->start_time});
    }
  }
  return survivors;
}

// With its leader gone, the session's id may have passed to strangers, so one member has to show the run's id.
bool has_leftovers(const ProcessRecord& record, const Host& host) {
  if (record.boot != host.boot || start_time_of(record.process)) return false;
  const std::string variable = fmt::format("{0}RETICK_RUN={1}{0}", '\0', std::to_underlying(record.key.run));
  return std::ranges::any_of(processes_in({record.process}), [&](pid_t process) {
    return ('\0' + read_file(fmt::format("/proc/{}/environ", process)).value_or("")).contains(variable);
  });
}

Outcome outcome_of(const Survivor& survivor) {
  constexpr std::string_view kSummary = "the executor died during this run";
  if (!survivor.going) {
    return {.status = Status::lost, .message = with_detail(kSummary, "the command has ended, but how is not known")};
  }
  if (!processes_in({survivor.record.process}).empty()) {
    return {.status = Status::lost, .message = with_detail(kSummary, "its processes could not be ended")};
  }
  return {.status = Status::failed, .message = with_detail(kSummary, "its processes were ended at the restart")};
}

}  // namespace

Result<> record_process(const RunOrder& order, pid_t process, const Host& host, RunFiles& files) {
  const ProcessRecord record{.key = order.key,
                             .started_us = system_clock().wall().count(),
                             .boot = host.boot,
                             .start_time = start_time_of(process).value_or(0),
                             .job = order.job,
                             .process = process};
  RETICK_TRY(files.add(kRecordExtension, raw_bytes(record)));
  return {};
}

void settle_survivors(const Host& host, Ledger& ledger) {
  const std::vector<Survivor> survivors = read_records(host);
  std::vector<pid_t> sessions;
  for (const auto& [record, going] : survivors) {
    if (going || has_leftovers(record, host)) sessions.push_back(record.process);
  }
  if (!sessions.empty()) {
    host.log.warn("ending the processes of {} runs that outlived the last executor", sessions.size());
    end_sessions(sessions, 2 * kKillDelay, [](Millis pause) { std::this_thread::sleep_for(pause); });
  }

  for (const Survivor& survivor : survivors) {
    const ProcessRecord& record = survivor.record;
    if (record.key.journal != ledger.mark().journal || ledger.results().contains(record.key.run)) continue;
    Outcome outcome = outcome_of(survivor);
    outcome.output = host.output.recover(record.key);
    const Micros started{record.started_us};
    ledger.add(record.key.run, record.job, started, system_clock().wall() - started, outcome);
  }
  std::ignore = ledger.flush();  // The session tries again, and reports a failure.
  for (const auto& path : list_folder(host.running)) unlink(path.c_str());
}

}  // namespace retick::executor
