// Which server a command talks to, and with which token.
//
// A data folder's token is offered to the server at that folder's own address and to no other.
#pragma once

#include <filesystem>
#include <string>

#include "tools/cli/framework/arguments.h"

namespace retick::cli {

// --data, else the XDG data folder.
Outcome<std::filesystem::path> data_folder(const Arguments& arguments);

// The URL of the last server to start on the folder; empty if none has.
std::string folder_address(const std::filesystem::path& data);

// One of the two, or neither.
struct Credential {
  std::string token;
  std::filesystem::path file;

  bool empty() const { return token.empty() && file.empty(); }
};

struct Target {
  std::string url;             // With no slash at the end. Empty if no server has started on `data` yet.
  std::filesystem::path data;  // Empty unless the server is this folder's.
  Credential credential;       // Only one that the user gave, so it is never empty if `data` is.
};

Outcome<Target> find_target(const Arguments& arguments);

// "retick WORDS", with the --data or --server that the user typed, for a hint.
std::string command_hint(const Arguments& arguments, std::string_view words);

}  // namespace retick::cli
