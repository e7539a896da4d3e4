#include "tools/cli/commands/shared.h"

#include <algorithm>

#include "tools/cli/client/listing.h"

namespace retick::cli {

std::string executor_hint(const Arguments& arguments, std::string_view group) {
  if (group == "default" && !arguments.has("server")) return command_hint(arguments, "executor");
  return fmt::format("RETICK_TOKEN=$({}) {}", command_hint(arguments, "group token " + shell_word(group)),
                     command_hint(arguments, "executor --group " + shell_word(group)));
}

std::string xxl_executor_hint(const Arguments& arguments, const Object& group) {
  return fmt::format(
      "Give its executors this server's URL as their centre, the appname {}, and the server's --xxl-token or a token "
      "from: {}",
      text_at(group, "app"), command_hint(arguments, "group token " + shell_word(text_at(group, "name"))));
}

std::string how_to_add_executor(const Arguments& arguments, Client& client, const std::string& name) {
  const auto group = client.get(api_path({"groups", name}));
  return group && flag_at(*group, "xxl") ? xxl_executor_hint(arguments, *group)
                                         : "Start one with: " + executor_hint(arguments, name);
}

void note_if_no_executor(const Arguments& arguments, Client& client, const std::string& group) {
  if (arguments.json()) return;
  const auto takes_runs = [](const Object& executor) {
    return text_at(executor, "presence") == "connected" && !flag_at(executor, "drained") &&
           !flag_at(executor, "leaving");
  };
  // The command itself is done, so a hint that cannot be had is no failure.
  const auto executors = all_items(api_pages(client, "executors", {{"group", group}}));
  if (!executors || std::ranges::any_of(*executors, takes_runs)) return;
  note("The group {} has no executor to run it. {}", group, how_to_add_executor(arguments, client, group));
}

Outcome<> print_new_token(const Arguments& arguments, const Object& made) {
  RETICK_TRY(confirm(arguments, made, text_at(made, "token")));
  if (!arguments.json()) note("Made the token {}. Keep it now: it cannot be shown again.", text_at(made, "name"));
  return {};
}

Outcome<> remove_item(const Arguments& arguments, std::string_view collection, std::string_view sentence) {
  const std::string name = arguments.text("NAME");
  RETICK_TRY(call_once(arguments, "DELETE", api_path({collection, name})));
  return confirm(arguments, {{"name", name}, {"removed", true}}, sentence);
}

}  // namespace retick::cli
