#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/spawn.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"

namespace retick::cli {
namespace {

Pages script_pages(Client& client, const Arguments& arguments) {
  return [&](const QueryFields& paging) {
    return client.get(api_path({"jobs", arguments.text("NAME"), "scripts"}, paging));
  };
}

std::uint64_t version_of(const Object& script) { return number_at(script, "version"); }

Outcome<> versions(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(job, client.get(api_path({"jobs", arguments.text("NAME")})));
  const std::string zone = text_at(job, "zone");
  const auto row = [&](const Object& script) -> Row {
    return {text_at(script, "version"),
            time_at(script, "saved", zone),
            text_at(script, "account"),
            text_at(script, "language"),
            std::to_string(text_at(script, "script").size()),
            text_at(script, "remark")};
  };
  return print_list(arguments, script_pages(client, arguments),
                    {.headings = {"VERSION", fmt::format("SAVED ({})", zone), "ACCOUNT", "LANGUAGE", "BYTES", "REMARK"},
                     .row = row,
                     .if_empty = "This job has never had a script."});
}

// The system's diff program, on files that exist only in memory.
Result<std::string> unified_diff(const Object& from, const Object& to) {
  const std::array<std::string, 3> contents{text_at(from, "script"), "", text_at(to, "script")};
  std::array<Fd, 3> files;
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i] = Fd(memfd_create("script", MFD_CLOEXEC));
    if (!files[i]) return fail_errno("create", "a temporary file");
    RETICK_TRY(write_all(files[i], contents[i], "a temporary file"));
  }
  const auto label = [](const Object& script) { return fmt::format("--label=version {}", version_of(script)); };
  RETICK_LET(child, spawn("diff", {"diff", "-u", "--text", label(from), label(to), "/dev/fd/0", "/dev/fd/3"},
                          {files[0].get(), files[1].get(), STDERR_FILENO, files[2].get()}));
  if (const int code = reap(child); code > 1) return fail("diff failed with exit code {}", code);
  return read_file(fmt::format("/dev/fd/{}", files[1].get()));
}

Outcome<std::size_t> find_version(const Arguments& arguments, std::string_view option, std::span<const Object> scripts,
                                  std::size_t fallback) {
  if (!arguments.has(option)) return fallback;
  const auto found = std::ranges::find(scripts, arguments.number(option), version_of);
  if (found != scripts.end()) return found - scripts.begin();
  return misuse(option, "version {} is not kept; `{}` lists those that are", arguments.number(option),
                command_hint(arguments, "job versions " + shell_word(arguments.text("NAME"))));
}

Outcome<> diff(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(scripts, all_items(script_pages(client, arguments)));
  if (scripts.empty()) return fail("the job {} has never had a script", arguments.text("NAME"));
  std::ranges::sort(scripts, {}, version_of);
  RETICK_LET(to, find_version(arguments, "TO", scripts, scripts.size() - 1));
  RETICK_LET(from, find_version(arguments, "FROM", scripts, to == 0 ? 0 : to - 1));
  RETICK_LET(text, unified_diff(scripts[from], scripts[to]));

  const Object answer{{"from", version_of(scripts[from])}, {"to", version_of(scripts[to])}, {"diff", text}};
  if (arguments.json()) {
    print_json(answer);
  } else if (scripts.size() == 1) {
    note("There is only one version so far.");
  } else if (text.empty()) {
    note("Versions {} and {} have the same text.", text_at(answer, "from"), text_at(answer, "to"));
  } else {
    write_text(text);
  }
  return {};
}

Outcome<> rollback(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  const std::uint64_t version = arguments.number("VERSION");
  RETICK_LET(job, call_once(arguments, "POST", api_path({"jobs", name, "rollback"}), {{"version", version}}));
  return confirm(arguments, job, fmt::format("From its next run on, {} has the script of version {}.", name, version));
}

}  // namespace

std::vector<Command> job_script_commands() {
  return {
      {.name = "versions",
       .summary = "List the kept versions of a job's script",
       .examples = "retick job versions report",
       .options = {kJobArgument, kLimitOption},
       .run = versions},
      {.name = "diff",
       .summary = "Compare two versions of a job's script",
       .examples = "retick job diff report\nretick job diff report 2 5",
       .options = {kJobArgument,
                   {"FROM", "", "A version (default: the last but one)", Type::number},
                   {"TO", "", "A version (default: the last)", Type::number}},
       .run = diff},
      {.name = "rollback",
       .summary = "Go back to an earlier version of a job's script",
       .details = "This makes a new version, so it can be undone in the same way.",
       .examples = "retick job rollback report 2",
       .options = {kJobArgument,
                   {.name = "VERSION",
                    .help = "As `retick job versions` lists it",
                    .type = Type::number,
                    .required = true,
                    .field = "version"}},
       .run = rollback},
  };
}

}  // namespace retick::cli
