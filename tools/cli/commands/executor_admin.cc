#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

Outcome<> list_executors(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const std::string zone = arguments.zone();
  const auto row = [&](const Object& executor) -> Row {
    std::string state = text_at(executor, "presence");
    if (flag_at(executor, "leaving") && state == "connected") state += ", leaving";
    if (flag_at(executor, "drained")) state += ", drained";
    return {text_at(executor, "name"),
            text_at(executor, "group"),
            state,
            text_at(executor, "active") + '/' + text_at(executor, "capacity"),
            time_at(executor, "last_seen", zone),
            text_at(executor, "peer"),
            text_at(executor, "version"),
            text_at(executor, "trouble")};
  };
  const std::string hint = how_to_add_executor(arguments, client, arguments.text("group", "default"));
  return print_list(
      arguments, api_pages(client, "executors", {{"group", arguments.text("group")}}),
      {{"NAME", "GROUP", "STATE", "ACTIVE", fmt::format("LAST SEEN ({})", zone), "PEER", "VERSION", "TROUBLE"},
       row,
       "There are no executors. " + hint});
}

Outcome<Object> order(const Arguments& arguments, std::string_view verb) {
  const std::string group = arguments.text("group", "default");
  return call_once(arguments, "POST", api_path({"groups", group, "executors", arguments.text("NAME"), verb}));
}

Outcome<> drain(const Arguments& arguments) {
  RETICK_LET(executor, order(arguments, "drain"));
  return confirm(arguments, executor,
                 fmt::format("Draining {}: it gets no new runs, and has {} left.", arguments.text("NAME"),
                             count_of(number_at(executor, "active"), "run")));
}

Outcome<> undrain(const Arguments& arguments) {
  RETICK_LET(executor, order(arguments, "undrain"));
  return confirm(arguments, executor, fmt::format("{} gets runs again.", arguments.text("NAME")));
}

}  // namespace

std::vector<Command> executor_admin_commands() {
  const std::vector<Option> one{required_argument("NAME", "The executor"),
                                {"group", "NAME", "Its group (default: default)"}};
  return {{.name = "list",
           .summary = "List the executors and how busy they are",
           .examples = "retick executor list --group billing",
           .options = {{"group", "NAME", "Only this group's"}, kLimitOption},
           .run = list_executors},
          {.name = "drain",
           .summary = "Send an executor no new runs",
           .details = "Its runs go on. The drain outlasts restarts, until `retick executor undrain`.",
           .examples = "retick executor drain web-1",
           .options = one,
           .run = drain},
          {.name = "undrain",
           .summary = "Send it runs again",
           .examples = "retick executor undrain web-1",
           .options = one,
           .run = undrain}};
}

}  // namespace retick::cli
