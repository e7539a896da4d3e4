#include "server/replay/spec_change.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/job_keys.h"
#include "tools/cli/replay/replay_commands.h"

namespace retick::cli {
namespace {

constexpr Option kReplayZone{"zone", "ZONE", "In which times are read and shown", Type::zone};
constexpr Option kReplayLimit{"limit", "N", "Show at most N of each list (default 100)", Type::number, 1, kPageSizeMax};

std::vector<Option> with_range(std::vector<Option> options) {
  options.insert(options.end(), {{"since", "TIME", "From this time: '2027-01-05 02:00', 02:00, '2h ago'"},
                                 {"until", "TIME", "Up to this time"},
                                 {"from", "EVENT", "From the event with this number"},
                                 {"to", "EVENT", "Up to this event"},
                                 kReplayZone});
  return options;
}

Command replay_state_command() {
  return {
      .name = "state",
      .summary = "Show jobs, executors, the ring, pools and open runs as they were",
      .details = "Wherever it takes a time, it also takes an event's number. With --job, times are in the job's zone.",
      .examples =
          "retick replay state --at '2027-01-05 02:00'\n"
          "retick replay state --at 01:55 --diff 02:05 --group billing\n"
          "retick replay state --step --job backup --at 01:55 --to 02:05",
      .options = {{"at", "TIME", "'2027-01-05 02:00', 02:00, '2h ago' (default: the journal's end)"},
                  {"seq", "EVENT", "Just after the event with this number", Type::number, 1, kIdMax},
                  {"job", "NAME", "Only this job, its runs and its group's executors"},
                  {"group", "NAME", "Only this group"},
                  {"diff", "TIME", "List what differs at this other time"},
                  {"step", "", "Go through the events of --job, with what each changed", Type::flag},
                  {"from", "TIME", "Where a diff or the steps begin"},
                  {"to", "TIME", "Where they end"},
                  kReplayZone,
                  kReplayLimit},
      .run = show_state};
}

Command replay_verify_command() {
  return {.name = "verify",
          .summary = "Check that the journal is intact and that every decision follows from its inputs",
          .details = "For a range it begins at the nearest snapshot. It exits with 1 at the first difference.",
          .examples =
              "retick replay verify\n"
              "retick replay verify --since '1d ago'\n"
              "retick replay verify --data incident.retick --json",
          .options = with_range({}),
          .run = verify_journal};
}

Command replay_what_if_command() {
  std::vector<Option> options{
      required_argument("JOB", "The job's name"),
      {"since", "TIME", "Make the change at this time (default: where the history begins)"},
      {"until", "TIME", "Rerun up to this time"},
      {"assume-duration", "DURATION", "Of a run that never happened (default: its job's median)"},
      {"assume-result", "RESULT", "Of such a run: succeeded (default) or failed"},
      {"unset", "KEY", "Put a key back to its default; repeatable", Type::list},
      kReplayLimit};
  std::string_view heading = "The change, as for `retick job edit`";
  for (Option key : job_key_options()) {
    if (!is_what_if_key(field_name(key))) continue;
    key.heading = std::exchange(heading, {});
    options.push_back(key);
  }
  return {.name = "what-if",
          .summary = "Rerun the history with a job's settings changed, and list the slots that change",
          .details = "It changes nothing. Times are read and shown in the job's zone.",
          .examples =
              "retick replay what-if backup --misfire all --since '7d ago'\n"
              "retick replay what-if report --cron '*/5 * * * *' --overlap skip --assume-duration 4m",
          .options = std::move(options),
          .run = show_what_if};
}

Command replay_export_command() {
  return {.name = "export",
          .summary = "Write a range of the journal as one file that opens on any machine",
          .details = "Give the file as --data to replay, why, runs or audit. It holds no token.",
          .examples =
              "retick replay export incident.retick --since 01:00 --until 03:00 --redact\n"
              "retick why backup --at 02:00 --data incident.retick",
          .options = with_range({required_argument("FILE", "The file to create"),
                                 {"redact", "", "Leave out parameters, scripts, messages and output", Type::flag},
                                 {"force", "", "Replace the file if it exists", Type::flag}}),
          .run = export_journal};
}

}  // namespace

Command replay_command() {
  return {
      .name = "replay",
      .summary = "Look at, check, rerun and export the past",
      .details = "Each reads the data folder, a backup or an export (--data), unless --server is given.",
      .examples = "retick replay state --at 02:00\nretick replay verify",
      .commands = {replay_state_command(), replay_verify_command(), replay_what_if_command(), replay_export_command()}};
}

}  // namespace retick::cli
