// The commands that start, watch and end a run.
#include <set>
#include <thread>

#include "base/utf8.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/client/run_output.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Millis kResultPoll{20};

std::string run_label(const Object& run) {
  std::string label = fmt::format("run {}", text_at(run, "id"));
  if (number_at(run, "shards") > 1) label += fmt::format(", shard {}", number_at(run, "shard"));
  if (number_at(run, "attempt") > 1) label += fmt::format(", attempt {}", number_at(run, "attempt"));
  return label;
}

std::string run_result(const Object& run) {
  const std::string detail = text_at(run, text_at(run, "message").empty() ? "reason" : "message");
  const std::string status = text_at(run, "status");
  if (detail.empty()) return fmt::format("{}: {}", run_label(run), status);
  // A success's message is cut short, because it mostly repeats the output. But it may be all that a handler says.
  return fmt::format("{}: {}: {}", run_label(run), status, status == "succeeded" ? quote(detail) : detail);
}

// Prints the run's output as it comes, and then its result.
Outcome<> follow_run(const Arguments& arguments, Client& client, std::uint64_t id) {
  RETICK_TRY(print_output(client, {.run = id, .follow = true, .json = arguments.json()}));
  for (;; std::this_thread::sleep_for(kResultPoll)) {
    RETICK_LET(run, get_patiently(client, api_path({"runs", std::to_string(id)})));
    if (!has_ended(run)) continue;
    if (arguments.json()) return print_item(arguments, run, "");
    note("[retick: {}]", run_result(run));
    return {};
  }
}

// A retry is journalled together with the end of the attempt before it, so a list made after every known run has
// ended is complete.
Outcome<> wait_for_trigger(const Arguments& arguments, Client& client, std::uint64_t trigger) {
  const Pages pages = [&](QueryFields fields) {
    fields.emplace_back("trigger", std::to_string(trigger));
    return get_patiently(client, api_path({"runs"}, fields));
  };
  std::string outcome;
  std::uint64_t followed = 0;
  for (std::set<std::uint64_t> pending{trigger}; !pending.empty();) {
    for (const std::uint64_t id : std::exchange(pending, {})) {
      RETICK_TRY(follow_run(arguments, client, id));
      followed = id;
    }
    RETICK_LET(runs, all_items(pages));
    for (const Object& run : runs) {
      if (number_at(run, "id") > followed) pending.insert(number_at(run, "id"));
      outcome = text_at(run, "outcome");
    }
  }
  if (outcome != "succeeded") return fail("{} ended as {}", arguments.text("NAME"), outcome);
  return {};
}

Outcome<> run_job(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  Object request;
  for (const std::string_view key : {"param", "executor"}) {
    if (!is_utf8(arguments.text(key))) return misuse(key, "it is not UTF-8 text");
    if (arguments.has(key)) request[key] = arguments.text(key);
  }
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(started, client.call("POST", api_path({"jobs", name, "run"}), request));
  const std::string id = text_at(started, "id");
  if (arguments.json() || !arguments.flag("wait")) RETICK_TRY(confirm(arguments, started, id));
  if (!arguments.json()) {
    if (arguments.flag("wait")) {
      note("[retick: run {} of {}]", id, name);
    } else {
      note("Triggered {}. Follow it with: {}", name, command_hint(arguments, "logs -f " + id));
    }
    if (const auto job = client.get(api_path({"jobs", name}))) {
      note_if_no_executor(arguments, client, text_at(*job, "group"));
    }
  }
  return arguments.flag("wait") ? wait_for_trigger(arguments, client, number_at(started, "id")) : Outcome<>();
}

Outcome<> logs(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const std::uint64_t id = arguments.number("RUN");
  RETICK_LET(found, print_output(client, {.run = id, .follow = arguments.flag("follow"), .json = arguments.json()}));
  if (!found) return fail("the output of run {} can be read again once its executor is back", id);
  return {};
}

Outcome<> kill(const Arguments& arguments) {
  const std::string id = arguments.text("RUN");
  RETICK_LET(answer, call_once(arguments, "POST", api_path({"runs", id, "kill"})));
  return confirm(arguments, answer,
                 fmt::format("Killing run {} of {}. See how it ends with: {}", id, text_at(answer, "job"),
                             command_hint(arguments, "runs " + id)));
}

}  // namespace

Command job_run_command() {
  return {
      .name = "run",
      .summary = "Run a job now",
      .details =
          "It prints the run's id. With --wait it prints the output instead, of every shard and retry in turn, and\n"
          "exits with 0 only if the job succeeded. Interrupting the wait does not end the run.",
      .examples = "retick job run backup --wait\nid=$(retick job run report --param 2027-01)",
      .options = {kJobArgument,
                  {"param", "TEXT", "In place of the job's parameter"},
                  {"executor", "NAME", "On this executor only"},
                  {"wait", "", "Print the output, and wait for the result", Type::flag}},
      .run = run_job};
}

Command logs_command() {
  return {.name = "logs",
          .summary = "Print a run's output",
          .details = "A pipe or a file gets the exact bytes. On a terminal, control characters are spelt out.",
          .examples = "retick logs 42\nretick logs -f 42",
          .options = {kRunArgument,
                      {.name = "follow", .help = "Go on until the run ends", .type = Type::flag, .letter = 'f'}},
          .run = logs};
}

Command kill_command() {
  return {.name = "kill",
          .summary = "End a run",
          .details = "Its processes get SIGTERM, then SIGKILL. A killed run is not retried.",
          .examples = "retick kill 42",
          .options = {kRunArgument},
          .run = kill};
}

}  // namespace retick::cli
