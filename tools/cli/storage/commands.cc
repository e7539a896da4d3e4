#include "tools/cli/commands/commands.h"

#include <csignal>

#include "base/time_text.h"
#include "base/utf8.h"
#include "server/storage/backup.h"
#include "server/storage/budget.h"
#include "server/storage/salvage.h"
#include "tools/cli/client/client.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

Outcome<std::filesystem::path> local_folder(const Arguments& arguments) {
  if (arguments.has("server") && !arguments.has("data")) {
    return misuse("server", "this works on the journal's files; run it on the server's host with --data DIR");
  }
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then a failed write.
  return data_folder(arguments);
}

std::string moment(const Arguments& arguments, Instant time) {
  return fmt::format("{} {}", local_time(time, arguments.zone()), arguments.zone());
}

void note_the_hold(const Arguments& arguments) {
  note("All jobs are held, and no slot from the missing time will be caught up. Start the server, check what ran");
  note("in that time, and then let the jobs go on with: {}", command_hint(arguments, "release"));
  note("Tokens, users, passwords and logins are as they were then: repeat any removal or change made since.");
}

void print_contents(const Arguments& arguments, std::string_view done, const std::filesystem::path& folder,
                    const BackupContents& contents) {
  if (arguments.json()) {
    return print_json({{"folder", to_utf8(folder.string())},
                       {"first", contents.start.head.seq + 1},
                       {"last", contents.head.seq},
                       {"until", format_instant(contents.end_time)},
                       {"jobs", contents.jobs},
                       {"bytes", contents.bytes}});
  }
  say("{} {} and {}, up to {}, to {} ({}).", done, count_of(contents.jobs, "job"),
      count_of(contents.head.seq - contents.start.head.seq, "event"), moment(arguments, contents.end_time),
      folder.string(), format_size(contents.bytes));
}

Outcome<> run_backup(const Arguments& arguments) {
  RETICK_LET(data, local_folder(arguments));
  RETICK_LET(contents, back_up(data, arguments.text("DIR")));
  print_contents(arguments, "Backed up", arguments.text("DIR"), contents);
  return {};
}

Outcome<> run_restore(const Arguments& arguments) {
  RETICK_LET(data, local_folder(arguments));
  RETICK_LET(contents, restore(arguments.text("BACKUP"), data));
  print_contents(arguments, "Restored", data, contents);
  note_the_hold(arguments);
  return {};
}

Object salvage_json(const Salvaged& report) {
  json::array left_out;
  for (const LeftOut& part : report.left_out) {
    left_out.push_back(Object{{"first", part.events.first},
                              {"last", part.events.last},
                              {"intact", part.intact},
                              {"file", to_utf8(part.file.string())},
                              {"export", part.is_export}});
  }
  return {{"salvaged", true},
          {"damage", to_utf8(report.damage)},
          {"first", report.kept.first},
          {"last", report.kept.last},
          {"until", format_instant(report.end_time)},
          {"jobs", report.jobs},
          {"left_out", std::move(left_out)},
          {"credentials_kept", report.credentials_kept},
          {"damaged_files", to_utf8(report.damaged_files.string())}};
}

Row left_out_row(const LeftOut& part) {
  const std::string events = fmt::format("events {} to {}", part.events.first, part.events.last);
  if (part.is_export) return {"set aside", fmt::format("{}, as the export {}", events, part.file.string())};
  if (part.intact == 0) return {"lost", events};
  return {"lost", fmt::format("{}; {} of them are intact but follow from no known state, and are in {}", events,
                              part.intact, part.file.string())};
}

void print_salvage(const Arguments& arguments, const Salvaged& report) {
  const auto [first, last] = report.kept;
  const std::string events =
      first <= last ? fmt::format("events {} to {}", first, last) : fmt::format("the snapshot at event {}", last);
  std::vector<Row> rows{{"damage", report.damage},
                        {"kept", fmt::format("{}: {}, as of {}", events, count_of(report.jobs, "job"),
                                             moment(arguments, report.end_time))}};
  for (const LeftOut& part : report.left_out) rows.push_back(left_out_row(part));
  if (report.left_out.empty()) rows.push_back({"lost", "no event that the folder knows of"});
  rows.push_back({"tokens", report.credentials_kept
                                ? "kept"
                                : "lost; the next start writes new token files, and all others must be issued again"});
  rows.push_back({"old files", report.damaged_files.string() + "; delete it once you need it no more"});
  print_table(rows);
}

Outcome<> run_salvage(const Arguments& arguments) {
  RETICK_LET(data, local_folder(arguments));
  RETICK_LET(report, salvage(data, arguments.flag("force")));
  if (!report) {
    return confirm(arguments, {{"salvaged", false}},
                   "Every event is intact, so nothing was changed. If a server still reports damage, add --force.");
  }
  arguments.json() ? print_json(salvage_json(*report)) : print_salvage(arguments, *report);
  note_the_hold(arguments);
  return {};
}

Outcome<> run_release(const Arguments& arguments) {
  RETICK_LET(answer, call_once(arguments, "POST", api_path({"release"})));
  return confirm(arguments, answer,
                 flag_at(answer, "released") ? "Released: jobs go on with their next slots." : "No job was held.");
}

}  // namespace

std::vector<Command> storage_commands() {
  return {{.name = "backup",
           .summary = "Copy the data folder, whether or not a server is running on it",
           .details = "The backup is checked before it counts, and holds the credentials. Commands that read a data\n"
                      "folder also read a backup.",
           .examples = "retick backup /backups/retick-monday\nretick runs --data /backups/retick-monday",
           .options = {required_argument("DIR", "A new or empty folder")},
           .run = run_backup},
          {.name = "restore",
           .summary = "Make a data folder from a backup",
           .details = "The data folder must be new or empty. All jobs are held until `retick release`.",
           .examples = "retick restore /backups/retick-monday --data /var/lib/retick",
           .options = {required_argument("BACKUP", "A folder that `retick backup` made")},
           .run = run_restore},
          {.name = "salvage",
           .summary = "Keep all that is intact in a damaged data folder",
           .details = "Stop the server first. The damaged files are set aside, not deleted, so it needs room for a\n"
                      "copy. All jobs are held until `retick release`.",
           .examples = "retick salvage --data /var/lib/retick",
           .options = {{"force", "", "Rebuild the journal even if every event can be read", Type::flag}},
           .run = run_salvage},
          {.name = "release",
           .summary = "Let jobs go on after a restore or a salvage",
           .details = "Slots that passed meanwhile are not caught up; `retick job run` and a backfill can run them.",
           .examples = "retick release",
           .run = run_release}};
}

}  // namespace retick::cli
