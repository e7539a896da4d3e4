#include "server/storage/budget.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

Outcome<> status(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(answer, client.get(api_path({"status"})));
  if (arguments.json()) {
    print_json(answer);
    return {};
  }
  const Object& executors = object_at(answer, "executors");
  const Object& journal = object_at(answer, "journal");
  const Object& storage = object_at(answer, "storage");
  const auto size = [&](std::string_view key) { return format_size(number_at(storage, key)); };
  const bool held = flag_at(answer, "held");
  const auto pool = [&](std::string_view name) {
    const Object& use = object_at(object_at(answer, "pools"), name);
    return fmt::format("{} {} of {}", name, text_at(use, "used"), text_at(use, "size"));
  };
  print_table({{"server", fmt::format("retick {} at {}", text_at(answer, "version"), client.url())},
               {"started", moment_at(answer, "started", text_at(answer, "zone"))},
               {"jobs", fmt::format("{} in {}{}", text_at(answer, "jobs"),
                                    count_of(number_at(answer, "groups"), "group"), held ? ", all held" : "")},
               {"executors",
                fmt::format("{} connected of {} known", text_at(executors, "connected"), text_at(executors, "known"))},
               {"open runs", text_at(answer, "open_runs")},
               {"pools", pool("fast") + ", " + pool("slow")},
               {"journal", fmt::format("{}, commit lag {}ms", count_of(number_at(journal, "seq"), "event"),
                                       text_at(journal, "commit_lag_ms"))},
               {"history", fmt::format("since {}, kept for {}", moment_at(storage, "since", text_at(answer, "zone")),
                                       text_at(storage, "retention_age"))},
               {"storage", fmt::format("{} of {}, with {} free on the disk", size("bytes"), size("retention_size"),
                                       size("free_bytes"))}});
  if (const std::string problem = text_at(storage, "problem"); !problem.empty()) note("Storage: {}", problem);
  if (held)
    note("After a restore, jobs run only by hand until you release them: {}", command_hint(arguments, "release"));
  if (number_at(executors, "connected") == 0) {
    note("No job can run without an executor. Start one with: {}", executor_hint(arguments, "default"));
  }
  return {};
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show how the server is doing",
          .details = "It exits with 1 if the server does not answer.",
          .examples = "retick status\nretick status --server http://10.0.0.5:8080 --token-file admin.token",
          .run = status};
}

}  // namespace retick::cli
