#include <unistd.h>

#include "base/files.h"
#include "base/utf8.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Option kUserArgument{.name = "NAME", .help = "The user's name", .required = true, .field = "name"};
constexpr Option kPasswordFileOption{.name = "password-file",
                                     .value = "FILE",
                                     .help = "Read the password from this file (default: a prompt, or standard input)"};

Outcome<std::string> ask_unseen(const char* prompt) {
  const char* typed = getpass(prompt);
  if (typed == nullptr) return fail("cannot read a password from the terminal; use --password-file");
  return typed;
}

Outcome<std::string> prompt_for_password() {
  RETICK_LET(first, ask_unseen("New password: "));
  RETICK_LET(second, ask_unseen("The same again: "));
  if (first != second) return fail("the two passwords differ");
  return first;
}

// Without what an editor or echo puts around a line.
Outcome<std::string> password_in(const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  RETICK_LET(text, as_option("password-file", read_file(file == "-" ? "/dev/stdin" : file)));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text;
}

Outcome<std::string> read_password(const Arguments& arguments) {
  const bool prompts = !arguments.has("password-file") && isatty(STDIN_FILENO) == 1;
  RETICK_LET(password, prompts ? prompt_for_password() : password_in(arguments.text("password-file", "-")));
  if (password.empty()) return misuse("", "no password was given; type it, pipe it in, or use --password-file");
  if (!is_utf8(password)) return misuse("", "the password must be UTF-8");
  return password;
}

std::string user_path(const Arguments& arguments) { return api_path({"users", arguments.text("NAME")}); }

Outcome<> add_user(const Arguments& arguments) {
  if (!arguments.has("role")) return misuse("role", "is required, as in --role operator:billing or --role viewer");
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(password, read_password(arguments));
  RETICK_LET(
      user, client.call("POST", api_path({"users"}),
                        {{"name", arguments.text("NAME")}, {"password", password}, {"roles", given_roles(arguments)}}));
  return confirm(arguments, user, fmt::format("Added user {}: {}.", text_at(user, "name"), text_at(user, "roles")));
}

Outcome<> list_users(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const std::string zone = arguments.zone();
  const auto row = [&](const Object& user) -> Row {
    const std::string password = text_at(user, "password");
    return {text_at(user, "name"), text_at(user, "roles"),
            password == "needs_reset" ? "stock: locked until `retick user passwd`" : password, text_at(user, "logins"),
            time_at(user, "created", zone)};
  };
  return print_list(arguments, api_pages(client, "users"),
                    {{"NAME", "ROLES", "PASSWORD", "LOGINS", fmt::format("CREATED ({})", zone)},
                     row,
                     "There are no users. Add one with: retick user add NAME --role admin"});
}

Outcome<> show_user(const Arguments& arguments) {
  RETICK_LET(user, call_once(arguments, "GET", user_path(arguments)));
  return print_item(arguments, user, arguments.zone());
}

Outcome<> edit_user(const Arguments& arguments) {
  if (!arguments.has("role")) return misuse("role", "is required; give every role that the user is to have");
  RETICK_LET(user, call_once(arguments, "PATCH", user_path(arguments), {{"roles", given_roles(arguments)}}));
  return confirm(arguments, user, fmt::format("User {} is now {}.", text_at(user, "name"), text_at(user, "roles")));
}

Outcome<> set_user_password(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_TRY(client.get(user_path(arguments)));
  RETICK_LET(password, read_password(arguments));
  RETICK_LET(user, client.call("PUT", user_path(arguments) + "/password", {{"password", password}}));
  return confirm(arguments, user,
                 fmt::format("Set the password of {}, and ended their logins.", text_at(user, "name")));
}

Outcome<> remove_user(const Arguments& arguments) {
  return remove_item(arguments, "users", fmt::format("Removed user {}.", arguments.text("NAME")));
}

}  // namespace

Command user_command() {
  return {.name = "user",
          .summary = "Manage the users who log in",
          .details = "Users log in to XXL-JOB's admin endpoints. For this program and its API, see `retick token`.",
          .examples = "retick user add ana --role operator:billing --role viewer",
          .commands = {{.name = "add",
                        .summary = "Add a user",
                        .examples = "retick user add ana --role operator:billing --role viewer\n"
                                    "retick user add deploy --role admin --password-file deploy.password",
                        .options = {kUserArgument, kRoleOption, kPasswordFileOption},
                        .run = add_user},
                       {.name = "list",
                        .summary = "List the users",
                        .examples = "retick user list",
                        .options = {kLimitOption},
                        .run = list_users},
                       {.name = "show",
                        .summary = "Show one user",
                        .examples = "retick user show ana",
                        .options = {kUserArgument},
                        .run = show_user},
                       {.name = "edit",
                        .summary = "Replace a user's roles",
                        .examples = "retick user edit ana --role admin:billing",
                        .options = {kUserArgument, kRoleOption},
                        .run = edit_user},
                       {.name = "passwd",
                        .summary = "Set a user's password, and end their logins",
                        .examples = "retick user passwd ana",
                        .options = {kUserArgument, kPasswordFileOption},
                        .run = set_user_password},
                       {.name = "remove",
                        .summary = "Remove a user, and end their logins",
                        .examples = "retick user remove ana",
                        .options = {kUserArgument},
                        .run = remove_user}}};
}

}  // namespace retick::cli
