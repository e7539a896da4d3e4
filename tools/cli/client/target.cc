#include "tools/cli/client/target.h"

#include <cstdlib>

#include "base/files.h"
#include "server/data_folder.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

Outcome<Credential> given_credential(const Arguments& arguments) {
  if (arguments.typed("token") && arguments.typed("token-file")) {
    return misuse("", "give --token or --token-file, not both");
  }
  if (arguments.typed("token-file") || !arguments.has("token")) return Credential{.file = arguments.text("token-file")};
  return Credential{.token = arguments.text("token")};
}

Outcome<std::string> given_url(const Arguments& arguments) {
  std::string url = arguments.text("server");
  if (url.contains('@')) return misuse("server", "a URL takes no user or password; give a token with --token-file");
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return misuse("server", "{} is not a URL; write it like http://127.0.0.1:8080", quote(url));
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

}  // namespace

Outcome<std::filesystem::path> data_folder(const Arguments& arguments) {
  if (arguments.has("data")) return arguments.text("data");
  const char* shared = std::getenv("XDG_DATA_HOME");
  if (shared != nullptr && *shared == '/') return std::filesystem::path(shared) / "retick";
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return std::filesystem::path(home) / ".local/share/retick";
  return misuse("", "HOME is not set, so there is no default data folder; give --data DIR");
}

std::string folder_address(const std::filesystem::path& data) {
  const std::string text = read_file(address_file(data)).value_or("");
  return text.substr(0, text.find('\n'));
}

Outcome<Target> find_target(const Arguments& arguments) {
  RETICK_LET(credential, given_credential(arguments));
  const Outcome<std::filesystem::path> data = data_folder(arguments);
  if (!arguments.has("server")) {
    RETICK_TRY(data);
    return Target{folder_address(*data), *data, credential};
  }
  RETICK_LET(url, given_url(arguments));
  if (data && folder_address(*data) == url) return Target{url, *data, credential};
  if (credential.empty()) {
    return misuse("", "the server at {} needs a token; give --token-file FILE, or set RETICK_TOKEN", url);
  }
  return Target{.url = url, .credential = credential};
}

std::string command_hint(const Arguments& arguments, std::string_view words) {
  std::string command = fmt::format("retick {}", words);
  for (const std::string_view name : {"data", "server"}) {
    if (arguments.typed(name)) command += fmt::format(" --{} {}", name, shell_word(arguments.text(name)));
  }
  return command;
}

}  // namespace retick::cli
