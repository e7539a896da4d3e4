#include "base/time_text.h"
#include "base/utf8.h"
#include "tools/cli/client/json.h"
#include "tools/cli/client/target.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/framework/progress.h"
#include "tools/replay/verify.h"

namespace retick::cli {
namespace {

VerifyReport verify_with_progress(const std::filesystem::path& data) {
  ProgressBar bar("Verifying");
  return verify(data, [&bar](Seq done, Seq total) { bar.show(done, total); });
}

Object report_json(const VerifyReport& report) {
  Object out{{"verified", !report.failure},
             {"events", report.events},
             {"batches", report.batches},
             {"decisions", report.decisions},
             {"texts", report.texts},
             {"snapshots", report.snapshots},
             {"other_rules_events", report.other_rules_events}};
  if (report.events > 0) {
    out["from"] = format_instant(report.from);
    out["to"] = format_instant(report.to);
  }
  out["notes"] = json::array(report.notes.begin(), report.notes.end());
  if (const auto& failure = report.failure) {
    out["failure"] = Object{{"message", to_utf8(failure->message)},
                            {"seq", failure->seq},
                            {"first", failure->first},
                            {"last", failure->last},
                            {"recorded", to_utf8(failure->recorded)},
                            {"decided", to_utf8(failure->decided)}};
  }
  return out;
}

void print_report(const VerifyReport& report, const std::string& zone) {
  if (!report.failure) {
    say("Verified {} in {}.", count_of(report.events, "event"), count_of(report.batches, "batch"));
    std::vector<Row> rows{{"hash chain", "intact"},
                          {"decisions", fmt::format("{} decided again, with the same result", report.decisions)},
                          {"texts", fmt::format("{} checked against their digests", report.texts)},
                          {"snapshots", fmt::format("{} checked against the events", report.snapshots)}};
    if (report.events > 0) {
      rows.push_back(
          {"period", fmt::format("{} to {} {}", local_time(report.from, zone), local_time(report.to, zone), zone)});
    }
    print_table(rows);
  } else if (!report.failure->recorded.empty() || !report.failure->decided.empty()) {
    print_table({{"recorded", report.failure->recorded}, {"expected", report.failure->decided}});
  }
  for (const std::string& remark : report.notes) say("Note: {}", remark);
}

Outcome<> verify_folder(const Arguments& arguments) {
  if (arguments.has("server") && !arguments.has("data")) {
    return misuse("server", "verification reads the journal's files; run it on the server's host with --data DIR");
  }
  RETICK_LET(data, data_folder(arguments));
  const VerifyReport report = verify_with_progress(data);
  if (arguments.json()) {
    print_json(report_json(report));
  } else {
    print_report(report, arguments.zone());
  }
  if (report.failure) return fail("verification failed: {}", report.failure->message);
  return {};
}

}  // namespace

Command replay_command() {
  return {.name = "replay",
          .summary = "Replay the journal",
          .examples = "retick replay verify",
          .commands = {{.name = "verify",
                        .summary = "Check that the journal is intact and that every decision follows from its inputs",
                        .details = "It reads the data folder, whether or not a server is running on it, and exits "
                                   "with 1 at the first difference.",
                        .examples = "retick replay verify\nretick replay verify --data /var/lib/retick --json",
                        .run = verify_folder}}};
}

}  // namespace retick::cli
