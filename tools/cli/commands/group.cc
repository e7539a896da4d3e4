#include <array>

#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Option kGroupArgument{.name = "NAME", .help = "The group", .required = true, .field = "name"};

std::string group_path(const Arguments& arguments) { return api_path({"groups", arguments.text("NAME")}); }

constexpr std::array kGroupOptions{
    kGroupArgument,
    Option{"xxl", "", "It is for XXL-JOB executors", Type::flag},
    Option{"app", "APPNAME", "With xxl: the name that they register under (default: the group's)"},
    Option{"title", "TEXT", "With xxl: its title in XXL-JOB's admin API"},
    Option{.name = "address",
           .value = "URL",
           .help = "With xxl: an executor, in place of those that register; repeatable; '' for none",
           .type = Type::list,
           .field = "addresses"},
};

Object group_body(const Arguments& arguments) {
  Object body;
  if (arguments.flag("xxl")) body["xxl"] = true;
  for (const std::string_view key : {"app", "title"}) {
    if (arguments.has(key)) body[key] = arguments.text(key);
  }
  if (arguments.has("address")) {
    json::array& addresses = body["addresses"].emplace_array();
    for (const std::string& address : arguments.list("address")) {
      if (!address.empty()) addresses.emplace_back(address);
    }
  }
  return body;
}

Outcome<> edit_group(const Arguments& arguments) {
  const Object body = group_body(arguments);
  if (body.empty()) return misuse("", "nothing to change; give --xxl, --app, --title or --address");
  RETICK_LET(group, call_once(arguments, "PATCH", group_path(arguments), body));
  return confirm(arguments, group,
                 fmt::format("Saved group {}. {}", arguments.text("NAME"), xxl_executor_hint(arguments, group)));
}

Outcome<> add_group(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  Object body = group_body(arguments);
  body["name"] = name;
  RETICK_LET(group, call_once(arguments, "POST", api_path({"groups"}), body));
  if (flag_at(group, "xxl"))
    return confirm(arguments, group, fmt::format("Added group {}. {}", name, xxl_executor_hint(arguments, group)));
  return confirm(
      arguments, group,
      fmt::format("Added group {}. Start an executor for it with: {}", name, executor_hint(arguments, name)));
}

Outcome<> list_groups(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const auto row = [](const Object& group) -> Row {
    return {text_at(group, "name"), flag_at(group, "xxl") ? "xxl-job" : "retick",
            flag_at(group, "paused") ? "paused" : "active", text_at(group, "jobs"), text_at(group, "executors")};
  };
  return print_list(arguments, api_pages(client, "groups"),
                    {{"NAME", "KIND", "STATE", "JOBS", "EXECUTORS"}, row, "There are no groups."});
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
          {.name = "add",
           .summary = "Add a group",
           .examples = "retick group add billing\nretick group add reports --xxl --address http://10.0.0.5:9999/",
           .options = {kGroupOptions.begin(), kGroupOptions.end()},
           .run = add_group},
          {.name = "edit",
           .summary = "Change a group of XXL-JOB executors, or make it one",
           .details = "Making it one revokes the tokens that it had.",
           .examples = "retick group edit billing --xxl",
           .options = {kGroupOptions.begin(), kGroupOptions.end()},
           .run = edit_group},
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
