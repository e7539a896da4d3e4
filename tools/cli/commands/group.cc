#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Option kGroupArgument{.name = "NAME", .help = "The group", .required = true, .field = "name"};

std::string group_path(const Arguments& arguments) { return api_path({"groups", arguments.text("NAME")}); }

Outcome<> add_group(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  RETICK_LET(group, call_once(arguments, "POST", api_path({"groups"}), {{"name", name}}));
  return confirm(
      arguments, group,
      fmt::format("Added group {}. Start an executor for it with: {}", name, executor_hint(arguments, name)));
}

Outcome<> list_groups(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const auto row = [](const Object& group) -> Row {
    return {text_at(group, "name"), flag_at(group, "paused") ? "paused" : "active", text_at(group, "jobs"),
            text_at(group, "executors")};
  };
  return print_list(arguments, api_pages(client, "groups"),
                    {{"NAME", "STATE", "JOBS", "EXECUTORS"}, row, "There are no groups."});
}

Outcome<> show_group(const Arguments& arguments) {
  RETICK_LET(group, call_once(arguments, "GET", group_path(arguments)));
  return print_item(arguments, group, arguments.zone());
}

Outcome<> pause_group(const Arguments& arguments) {
  RETICK_LET(group, call_once(arguments, "POST", group_path(arguments) + "/pause"));
  return confirm(arguments, group,
                 fmt::format("Paused group {}. Runs under way go on; its jobs do not fire until it is resumed.",
                             arguments.text("NAME")));
}

Outcome<> resume_group(const Arguments& arguments) {
  RETICK_LET(group, call_once(arguments, "POST", group_path(arguments) + "/resume"));
  return confirm(
      arguments, group,
      fmt::format("Resumed group {}. Jobs that were paused one by one stay paused.", arguments.text("NAME")));
}

Outcome<> token(const Arguments& arguments) {
  RETICK_LET(made, call_once(arguments, "POST", group_path(arguments) + "/token"));
  return print_new_token(arguments, made);
}

Outcome<> remove_group(const Arguments& arguments) {
  return remove_item(arguments, "groups", fmt::format("Removed group {}.", arguments.text("NAME")));
}

}  // namespace

Command group_command() {
  const auto on_group = [](std::string_view name, std::string_view summary, std::string_view examples, auto run) {
    return Command{.name = name, .summary = summary, .examples = examples, .options = {kGroupArgument}, .run = run};
  };
  return {
      .name = "group",
      .summary = "Manage groups of executors",
      .details = "Each job belongs to one group, whose executors run it. The group `default` exists from the start.",
      .examples =
          "retick group add billing\n"
          "RETICK_TOKEN=$(retick group token billing) retick executor --group billing",
      .commands = {
          on_group("add", "Add a group", "retick group add billing", add_group),
          {.name = "list",
           .summary = "List the groups",
           .examples = "retick group list",
           .options = {kLimitOption},
           .run = list_groups},
          on_group("show", "Show a group", "retick group show billing", show_group),
          on_group("pause", "Stop all of a group's jobs from firing", "retick group pause billing", pause_group),
          on_group("resume", "Let them fire again, from now on", "retick group resume billing", resume_group),
          on_group("token", "Make and print a token for the group's executors",
                   "(umask 077; retick group token billing > billing.token)", token),
          on_group("remove", "Remove a group that has no jobs", "retick group remove billing", remove_group),
      }};
}

}  // namespace retick::cli
