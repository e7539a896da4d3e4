// Steps and hints that several commands share.
#pragma once

#include <string>
#include <string_view>

#include "tools/cli/client/client.h"

namespace retick::cli {

// The shell command that starts an executor for the group.
std::string executor_hint(const Arguments& arguments, std::string_view group);
// These two are sentences. The second asks the server which kind of group it is.
std::string xxl_executor_hint(const Arguments& arguments, const Object& group);
std::string how_to_add_executor(const Arguments& arguments, Client& client, const std::string& name);

// A note, if the group has no executor that would take a run.
void note_if_no_executor(const Arguments& arguments, Client& client, const std::string& group);

inline constexpr Option kRoleOption{.name = "role",
                                    .value = "ROLE",
                                    .help = "admin, operator or viewer, of all groups or as ROLE:GROUP; repeatable",
                                    .type = Type::list,
                                    .field = "roles"};

inline json::array given_roles(const Arguments& arguments) {
  json::array roles(arguments.list("role").begin(), arguments.list("role").end());
  return roles;
}

// The secret alone goes to standard output, so that it can be put in a file or a variable.
Outcome<> print_new_token(const Arguments& arguments, const Object& made);

// Deletes the item NAME from a collection, such as "jobs".
Outcome<> remove_item(const Arguments& arguments, std::string_view collection, std::string_view sentence);

}  // namespace retick::cli
