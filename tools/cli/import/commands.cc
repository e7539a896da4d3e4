#include "tools/cli/commands/commands.h"

#include <boost/json/serialize.hpp>
#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <iostream>
#include <thread>

#include "base/host_zones.h"
#include "server/xxl/import/piece.h"
#include "tools/cli/client/client.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/framework/progress.h"
#include "tools/cli/import/old_centre.h"
#include "tools/cli/import/report.h"

namespace retick::cli {
namespace {

// Only a job that is larger by itself makes a larger piece.
constexpr std::size_t kPieceBytesMax = 1 << 20;
constexpr int kBusyTriesMax = 60;

// A server that is busy says so, and has changed nothing.
Outcome<Object> post_patiently(Client& client, std::string_view what, const Object& body) {
  for (int tries = 1;; ++tries) {
    Outcome<Object> answer = client.call("POST", api_path({"import", what}), body);
    if (answer || tries == kBusyTriesMax || client.header("Retry-After").empty()) return answer;
    std::this_thread::sleep_for(std::chrono::seconds{1});
  }
}

// The pieces of one import, and what the server found in them.
class Upload {
 public:
  Upload(Client& client, std::string id) : client_(client), id_(std::move(id)) {}

  Outcome<> send_rows(std::string_view key, std::span<const Object> rows, std::size_t rows_max) {
    json::array piece;
    std::size_t count = 0;
    std::size_t bytes = 0;
    for (const Object& row : rows) {
      const std::size_t own_count = 1 + list_at(row, "history").size();
      const std::size_t own_bytes = json::serialize(row).size();
      if (!piece.empty() && (count + own_count > rows_max || bytes + own_bytes > kPieceBytesMax)) {
        RETICK_TRY(send(key, std::exchange(piece, {})));
        count = bytes = 0;
      }
      piece.emplace_back(row);
      count += own_count;
      bytes += own_bytes;
    }
    if (!piece.empty()) RETICK_TRY(send(key, std::move(piece)));
    return {};
  }

  // Returns the totals.
  Outcome<Object> finish() {
    while (true) {
      RETICK_LET(answer, send("finish", true));
      if (answer.contains("totals")) return object_at(answer, "totals");
    }
  }

  std::span<const Object> findings() const { return findings_; }

 private:
  Outcome<Object> send(std::string_view key, json::value value) {
    Object body;
    body["import"] = id_;
    body[key] = std::move(value);
    RETICK_LET(answer, post_patiently(client_, "xxl-job", body));
    if (!answer.contains("findings")) return fail("{} did not answer as a retick server does", client_.url());
    for (const json::value& finding : list_at(answer, "findings")) findings_.push_back(finding.as_object());
    return std::move(answer);
  }

  Client& client_;
  std::string id_;
  std::vector<Object> findings_;
};

Outcome<Object> upload_all(OldCentre& centre, Upload& upload) {
  ProgressBar progress("Importing");
  RETICK_TRY(upload.send_rows("groups", centre.groups(), xxl_import::kPieceGroupsMax));
  for (std::uint64_t sent = 0; sent < centre.job_count();) {
    RETICK_LET(jobs, centre.next_jobs());
    RETICK_TRY(upload.send_rows("jobs", jobs, xxl_import::kPieceRowsMax));
    sent += jobs.size();
    progress.show(sent, centre.job_count());
  }
  RETICK_TRY(upload.send_rows("users", centre.users(), xxl_import::kPieceUsersMax));
  return upload.finish();
}

// Takes Java's fixed offsets too: its GMT+8, GMT+0800 and GMT+08:00 are IANA's Etc/GMT-8.
Result<std::string> iana_zone(const std::string& name) {
  if (!name.starts_with("GMT+") && !name.starts_with("GMT-")) {
    RETICK_TRY(check_zone_name(name));
    return name;
  }
  std::string_view offset = std::string_view(name).substr(4);
  if (offset.size() > 2 && offset.ends_with("00")) offset.remove_suffix(offset.ends_with(":00") ? 3 : 2);
  unsigned hours = 0;
  const auto [end, error] = std::from_chars(offset.begin(), offset.end(), hours);
  std::string fixed = fmt::format("Etc/GMT{}{}", name[3] == '+' ? '-' : '+', hours);
  if (error == std::errc{} && end == offset.end() && check_zone_name(fixed)) return fixed;
  return fail("{} is no offset of whole hours from GMT-12 to GMT+14; name a place instead, as in Asia/Kolkata",
              quote(name));
}

Outcome<std::string> cron_zone(const Arguments& arguments) {
  constexpr std::string_view kWhy =
      "XXL-JOB reads cron expressions in the time zone of its JVM and stores that zone nowhere, and a wrong one would "
      "move jobs by hours";
  if (arguments.has("zone")) return as_option("zone", iana_zone(arguments.text("zone")));
  if (isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0) {
    note("{}.", kWhy);
    const auto ask = [](std::string& answer) {
      std::fputs("The old centre's zone, such as Asia/Shanghai or UTC: ", stderr);
      return std::getline(std::cin, answer) && !answer.empty();
    };
    for (std::string answer; ask(answer);) {
      const Result<std::string> known = iana_zone(answer);
      if (known) return *known;
      note("{}", known.error().message);
    }
  }
  return misuse("zone", "is needed: {}; give the old centre's, as in --zone Asia/Shanghai", kWhy);
}

Outcome<Zone> datetime_zone(const Arguments& arguments, std::string_view in_url, const std::string& cron) {
  const std::string usual(in_url.empty() || in_url == "LOCAL" ? cron : in_url);
  Result<std::string> known = iana_zone(arguments.text("datetime-zone", usual));
  if (!known && !arguments.has("datetime-zone")) {
    return misuse("datetime-zone", "is needed, since the URL's zone {} is no IANA name", quote(in_url));
  }
  RETICK_LET(name, as_option("datetime-zone", std::move(known)));
  RETICK_LET(changes, as_option("datetime-zone", load_host_zone(name)));
  return Zone(std::move(changes));
}

Object terms_of(const Arguments& arguments, const DatabaseAddress& address, const std::string& zone,
                const OldCentre& centre) {
  return {{"centre", address.text()},
          {"zone", zone},
          {"last_group", centre.groups().empty() ? 0 : number_at(centre.groups().back(), "id")},
          {"last_job", centre.last_job()},
          {"none_running", !centre.any_running()},
          {"dry_run", arguments.flag("dry-run")},
          {"overwrite", arguments.flag("overwrite")},
          {"keep_running", arguments.flag("keep-running")},
          {"moved", arguments.flag("moved")}};
}

Outcome<> import_xxl_job(const Arguments& arguments) {
  RETICK_LET(address, read_database_address(arguments));
  RETICK_LET(zone, cron_zone(arguments));
  RETICK_LET(stamps, datetime_zone(arguments, address.zone, zone));
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(database, Database::open(address));
  if (address.tls && !database.encrypted() && !arguments.json())
    note("The database has no TLS, so it is read in clear.");
  RETICK_LET(centre, OldCentre::open(std::move(database), std::move(stamps)));

  Object begin;
  begin["begin"] = terms_of(arguments, address, zone, centre);
  RETICK_LET(begun, post_patiently(client, "xxl-job", begin));
  Upload upload(client, text_at(begun, "import"));
  Outcome<Object> totals = upload_all(centre, upload);
  if (totals) return print_import_report(arguments, upload.findings(), std::move(*totals));
  return fail("{}. {}", arguments.explain(totals.error()),
              arguments.flag("dry-run") ? "Nothing was changed" : "The import is incomplete: repeat it to finish it");
}

// `last` is the server's last answer.
Outcome<> report_release(const Arguments& arguments, std::uint64_t released, const Object& last) {
  const std::uint64_t withheld = number_at(last, "withheld");
  Object result{{"released", released}};
  if (withheld > 0) result["withheld"] = withheld;
  if (!list_at(last, "paused_groups").empty()) result["paused_groups"] = last.at("paused_groups");
  RETICK_TRY(confirm(
      arguments, result,
      released + withheld == 0 ? "No job awaits release." : fmt::format("Released {}.", count_of(released, "job"))));
  if (!arguments.json()) {
    for (const json::value& group : list_at(last, "paused_groups")) {
      note("The group {} is paused, so none of its jobs fires until: {}", quote(group.as_string()),
           command_hint(arguments, "group resume GROUP"));
    }
  }
  if (withheld == 0) return {};
  std::string names;
  for (const json::value& job : list_at(last, "withheld_jobs"))
    names += (names.empty() ? "" : ", ") + quote(job.as_string());
  return fail(
      "not released: {} whose latest change in the old centre was refused or is in conflict ({}{}); mend that and "
      "import again, or give --anyway",
      count_of(withheld, "job"), names, withheld > list_at(last, "withheld_jobs").size() ? ", ..." : "");
}

Outcome<> release_imported(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  Object body;
  body["anyway"] = arguments.flag("anyway");
  if (arguments.has("group")) body["group"] = arguments.text("group");
  std::uint64_t released = 0;
  while (true) {
    const Outcome<Object> answer = post_patiently(client, "release", body);
    if (!answer && released > 0)
      note("Released {} so far; repeat the command for the rest.", count_of(released, "job"));
    RETICK_TRY(answer);
    released += number_at(*answer, "released");
    if (number_at(*answer, "remaining") == 0) return report_release(arguments, released, *answer);
  }
}

Command xxl_job_command() {
  return {
      .name = "xxl-job",
      .summary = "Copy an XXL-JOB centre's groups, jobs and users from its database",
      .details =
          "It only reads the database. Jobs arrive paused; `retick import release` starts those that were "
          "running. Repeat it to take over what has changed since.",
      .examples =
          "retick import xxl-job mysql://reader@db:3306/xxl_job --zone Asia/Shanghai --dry-run\n"
          "retick import xxl-job mysql://reader@db:3306/xxl_job --zone Asia/Shanghai --db-password-file pw",
      .options = {required_argument("URL", "mysql://USER@HOST:PORT/DATABASE, or the centre's jdbc:mysql://... URL"),
                  {.name = "zone",
                   .value = "ZONE",
                   .help = "The zone of the old centre's JVM, such as Asia/Shanghai or GMT+8"},
                  {.name = "datetime-zone",
                   .value = "ZONE",
                   .help = "That of its database connection (default: the URL's serverTimezone, else --zone)"},
                  {.name = "dry-run", .help = "Report, and change nothing", .type = Type::flag},
                  {.name = "overwrite",
                   .help = "Undo edits and removals made in retick since the last import",
                   .type = Type::flag,
                   .heading = "When repeating"},
                  {.name = "keep-running",
                   .help = "Let a release start jobs that were running at an earlier import",
                   .type = Type::flag},
                  {.name = "moved", .help = "It is the same centre, at another address", .type = Type::flag},
                  {.name = "db-user", .value = "NAME", .help = "Instead of the URL's user", .heading = "The database"},
                  {.name = "db-password-file",
                   .value = "FILE",
                   .help = "A file with the password, which may also be in RETICK_DB_PASSWORD",
                   .variable = "RETICK_DB_PASSWORD_FILE"},
                  {.name = "db-ca", .value = "FILE", .help = "Insist on TLS, verified against these certificates"},
                  {.name = "db-no-tls", .help = "Use no TLS, even if the database has it", .type = Type::flag}},
      .run = import_xxl_job};
}

}  // namespace

Command import_command() {
  return {
      .name = "import",
      .summary = "Take over the jobs of another scheduler",
      .examples =
          "retick import xxl-job mysql://reader@db:3306/xxl_job --zone Asia/Shanghai\n"
          "retick import release",
      .commands = {xxl_job_command(),
                   {.name = "release",
                    .summary = "Start the imported jobs that were running",
                    .details = "Stop the old scheduler first. Slots from before the release are not caught up.",
                    .examples = "retick import release\nretick import release --group billing",
                    .options = {{.name = "group", .value = "GROUP", .help = "Only those of this group"},
                                {.name = "anyway",
                                 .help = "Even after an import that was cut off, had a wrong zone, or failed for a job",
                                 .type = Type::flag}},
                    .run = release_imported}}};
}

}  // namespace retick::cli
