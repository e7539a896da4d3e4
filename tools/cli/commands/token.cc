#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

constexpr Option kTokenArgument{.name = "NAME", .help = "The token's name", .required = true, .field = "name"};

Outcome<> add_token(const Arguments& arguments) {
  Object body{{"name", arguments.text("NAME")}};
  if (arguments.has("role")) body["roles"] = given_roles(arguments);
  RETICK_LET(made, call_once(arguments, "POST", api_path({"tokens"}), body));
  return print_new_token(arguments, made);
}

Outcome<> list_tokens(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const std::string zone = arguments.zone();
  const auto row = [&](const Object& token) -> Row {
    const std::string group = text_at(token, "group");
    return {text_at(token, "name"), group.empty() ? "the API: " + text_at(token, "roles") : "executors of " + group,
            time_at(token, "created", zone)};
  };
  return print_list(arguments, api_pages(client, "tokens"),
                    {{"NAME", "FOR", fmt::format("CREATED ({})", zone)}, row, "There are no tokens."});
}

Outcome<> revoke(const Arguments& arguments) {
  return remove_item(arguments, "tokens", fmt::format("Revoked token {}.", arguments.text("NAME")));
}

}  // namespace

Command token_command() {
  return {.name = "token",
          .summary = "Manage the tokens of the API",
          .details = "The journal records each change under its token's name. For executors, see `retick group token`.",
          .examples =
              "(umask 077; retick token add deploy > deploy.token)\n"
              "retick job list --server http://127.0.0.1:8080 --token-file deploy.token",
          .commands = {{.name = "add",
                        .summary = "Make a token and print it, this one time",
                        .details = "Without --role, it is an admin of all groups.",
                        .examples = "(umask 077; retick token add deploy --role operator:billing > deploy.token)",
                        .options = {kTokenArgument, kRoleOption},
                        .run = add_token},
                       {.name = "list",
                        .summary = "List the tokens, without their secrets",
                        .examples = "retick token list",
                        .options = {kLimitOption},
                        .run = list_tokens},
                       {.name = "revoke",
                        .summary = "Revoke a token",
                        .examples = "retick token revoke deploy",
                        .options = {kTokenArgument},
                        .run = revoke}}};
}

}  // namespace retick::cli
