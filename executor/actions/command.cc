#include "executor/actions/command.h"

#include <boost/json/array.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fcntl.h>
#include <unistd.h>

#include "base/time_text.h"
#include "schemas/flat.h"

namespace retick::executor {

namespace fs = std::filesystem;

namespace {

using Words = std::vector<std::string>;

// Linux takes 128 KiB in one argument or variable, with its name.
constexpr std::size_t kArgumentSizeMax = std::size_t{127} << 10U;

Result<> check_argument(std::string_view what, std::string_view text) {
  if (text.contains('\0')) return fail("the {} has a NUL byte, which a process cannot be given", what);
  if (text.size() > kArgumentSizeMax) {
    return fail("the {} has {} bytes, and a process can be given {}", what, text.size(), kArgumentSizeMax);
  }
  return {};
}

struct Interpreter {
  std::string_view extension;
  Words before_file;
  Words after_file;
};

Result<Interpreter> interpreter_of(Language language) {
  switch (language) {
    case Language::shell:
      return Interpreter{".sh", {"bash"}};
    case Language::python:
      return Interpreter{".py", {"python3", "-u"}};  // Unbuffered, so that output is live and survives a kill.
    case Language::node:
      return Interpreter{".js", {"node"}};
    case Language::php:
      return Interpreter{".php", {"php", "-f"}, {"--"}};
    case Language::powershell:
      return Interpreter{".ps1", {"pwsh", "-NoProfile", "-NonInteractive", "-File"}};
    case Language::groovy:
    case Language::python2:
      break;
  }
  return fail("this executor does not know the script's language; upgrade it");
}

// Without the byte-order mark and the line ends that Windows editors write.
std::string clean_script(std::string_view source) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  std::string script;
  for (std::size_t end = 0; (end = source.find("\r\n")) != std::string_view::npos; source.remove_prefix(end + 1)) {
    script += source.substr(0, end);
  }
  if (source.ends_with('\r')) source.remove_suffix(1);  // What "$(cat FILE)" leaves of the last line end.
  return script += source;
}

Result<Words> make_arguments(const RunOrder& order, RunFiles& files) {
  const std::string_view source = view(order.action().source());
  if (order.action().kind() == ActionKind::shell) {
    RETICK_TRY(check_argument("command", source));
    return Words{"/bin/sh", "-c", "--", clean_script(source), "sh", order.param};
  }
  const auto interpreter = interpreter_of(order.action().language());
  RETICK_TRY(interpreter);
  const auto file = files.add(interpreter->extension, clean_script(source));
  RETICK_TRY(file);
  Words words = interpreter->before_file;
  words.push_back(*file);
  words.insert(words.end(), interpreter->after_file.begin(), interpreter->after_file.end());
  words.insert(words.end(), {order.param, std::to_string(order.shard), std::to_string(order.shards)});
  return words;
}

std::string parents_json(const std::vector<ParentResult>& parents) {
  boost::json::array array;
  for (const ParentResult& parent : parents) {
    array.push_back({{"job", parent.job}, {"run", parent.run}, {"shard", parent.shard}, {"message", parent.message}});
  }
  return boost::json::serialize(array);
}

Result<Words> make_environment(const RunOrder& order, const Host& host, RunFiles& files) {
  Words variables = host.environment;
  const auto set = [&](std::string_view name, const auto& value) {
    variables.push_back(fmt::format("RETICK_{}={}", name, value));
  };
  set("PARAM", order.param);
  set("JOB", order.job_name);
  set("RUN", std::to_underlying(order.key.run));
  set("DUE", format_instant(order.due, order.utc_offset));
  set("DUE_MS", to_ms(order.due));
  set("ATTEMPT", order.attempt);
  set("SHARD", order.shard);
  set("SHARDS", order.shards);
  if (order.parents.empty()) return variables;
  const auto file = files.add(".json", parents_json(order.parents));
  RETICK_TRY(file);
  set("PARENTS", file->string());
  set("PARENT_MESSAGE", order.parents.front().message);
  return variables;
}

}  // namespace

RunFiles::RunFiles(const Host& host, RunKey key)
    : stem_(host.running / fmt::format("{:016x}-{}", key.journal, std::to_underlying(key.run))) {}

RunFiles::~RunFiles() {
  for (const fs::path& path : paths_) unlink(path.c_str());
}

Result<fs::path> RunFiles::add(std::string_view extension, std::string_view contents) {
  const fs::path& path = paths_.emplace_back(stem_ + std::string(extension));
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) return fail_errno("create", path);
  RETICK_TRY(write_all(file, contents, path));
  return path;
}

Result<Command> make_command(const RunOrder& order, const Host& host, RunFiles& files) {
  RETICK_TRY(check_argument("parameter", order.param));
  auto arguments = make_arguments(order, files);
  RETICK_TRY(arguments);
  auto environment = make_environment(order, host, files);
  RETICK_TRY(environment);
  return Command{std::move(*arguments), std::move(*environment)};
}

std::vector<std::string> inheritable_environment() {
  Words variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("RETICK_") || variable.starts_with("RETICK_SERVER=")) variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace retick::executor
