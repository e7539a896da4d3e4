#include <unistd.h>

#include "base/files.h"
#include "base/utf8.h"
#include "journal/journal.h"
#include "tools/cli/client/target.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/replay/asking.h"
#include "tools/cli/replay/replay_commands.h"

namespace retick::cli {
namespace {

namespace fs = std::filesystem;

// Even --force must not replace a journal, its other files, or the export that is being read.
Outcome<> check_apart(const Arguments& arguments, const fs::path& file) {
  std::error_code unknown;
  for (fs::path folder = fs::weakly_canonical(file, unknown); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (fs::exists(journal_file(folder), unknown)) {
      return fail("{} lies in the data folder or backup {}; name a file elsewhere", file.string(), folder.string());
    }
  }
  RETICK_LET(source, data_folder(arguments));
  if (fs::equivalent(file, source, unknown)) return fail("{} is being read; name another file", file.string());
  return {};
}

Outcome<> check_free(const Arguments& arguments, const fs::path& file) {
  RETICK_TRY(check_apart(arguments, file));
  std::error_code unknown;
  const fs::file_status found = fs::symlink_status(file, unknown);
  if (!fs::exists(found)) return {};
  if (!fs::is_regular_file(found)) return fail("{} is not a plain file; give the name of a new one", file.string());
  if (!arguments.flag("force")) return fail("{} exists already; give another name, or --force", file.string());
  return {};
}

Outcome<Object> write_draft(const Arguments& arguments, const fs::path& draft) {
  const QueryFields fields = fields_of(arguments, {"since", "until", "from", "to", "redact"}, arguments.zone());
  if (!asks_server(arguments)) {
    return ask_journal(arguments, fields, [&](const ReplayQuery& query) { return replay_export(query, draft); });
  }
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(bytes, client.get_bytes(api_path({"replay", "export"}, fields)));
  RETICK_TRY(replace_file(draft, bytes));
  RETICK_LET(described, describe_export(draft));
  return std::move(described);
}

// The name is checked again, since writing may have taken long.
Outcome<Object> write_file(const Arguments& arguments, const fs::path& file, const fs::path& draft) {
  RETICK_TRY(check_free(arguments, file));
  RETICK_LET(answer, write_draft(arguments, draft));
  RETICK_TRY(check_free(arguments, file));
  if (rename(draft.c_str(), file.c_str()) != 0) return fail_errno("create", file);
  RETICK_TRY(sync_folder(file.parent_path()));
  return std::move(answer);
}

}  // namespace

Outcome<> export_journal(const Arguments& arguments) {
  const std::string name = arguments.text("FILE");
  if (name.empty() || name == "-") return misuse("FILE", "give the name of a file");
  const fs::path file = fs::absolute(name);
  const fs::path draft = fmt::format("{}.{}.part", file.string(), getpid());
  Outcome<Object> answer = write_file(arguments, file, draft);
  if (!answer) {
    unlink(draft.c_str());
    return std::unexpected(answer.error());
  }
  (*answer)["file"] = to_utf8(name);
  const std::string_view texts = flag_at(*answer, "redacted")
                                     ? "It has no parameters, scripts, messages or output."
                                     : "It has the jobs' parameters, scripts and output; --redact leaves them out.";
  return confirm(arguments, *answer,
                 fmt::format("Exported events {} to {} as {} ({} bytes). {}", number_at(*answer, "first"),
                             number_at(*answer, "last"), name, number_at(*answer, "bytes"), texts));
}

}  // namespace retick::cli
