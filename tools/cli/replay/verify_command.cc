#include <array>

#include "base/time_text.h"
#include "base/utf8.h"
#include "tools/cli/framework/output.h"
#include "tools/cli/framework/progress.h"
#include "tools/cli/replay/asking.h"
#include "tools/cli/replay/replay_commands.h"
#include "tools/replay/verify.h"

namespace retick::cli {
namespace {

Object report_json(const VerifyReport& report) {
  constexpr std::array kTrusted{"nothing", "base", "snapshot"};
  Object out{{"verified", !report.failure},
             {"trusted", kTrusted.at(static_cast<std::size_t>(report.trusted))},
             {"events", report.events},
             {"batches", report.batches},
             {"decisions", report.decisions},
             {"texts", report.texts},
             {"redacted_texts", report.redacted_texts},
             {"snapshots", report.snapshots},
             {"other_rules_events", report.other_rules_events}};
  if (report.events > 0) {
    out["first"] = report.trusted_seq + 1;
    out["last"] = report.head.seq;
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

void print_passed(const Object& report, const std::string& zone) {
  const auto count = [&](std::string_view key) { return number_at(report, key); };
  say("Verified {} in {}.", count_of(count("events"), "event"), count_of(count("batches"), "batch"));
  const std::string trusted = text_at(report, "trusted");
  std::vector<Row> rows{{"trusted", trusted == "nothing" ? "nothing: it began with the first event"
                                                         : fmt::format("the {} that it began from", trusted)},
                        {"hash chain", "intact"},
                        {"decisions", fmt::format("{} decided again, with the same result", count("decisions"))},
                        {"texts", fmt::format("{} checked against their digests", count("texts"))},
                        {"snapshots", fmt::format("{} checked against the events", count("snapshots"))}};
  if (count("events") > 0) {
    if (trusted != "nothing") rows[0][1] = fmt::format("the {} at event {}", trusted, count("first") - 1);
    rows.push_back({"events", fmt::format("{} to {}", count("first"), count("last"))});
    rows.push_back(
        {"period", fmt::format("{} to {} {}", time_at(report, "from", zone), time_at(report, "to", zone), zone)});
  }
  print_table(rows);
}

void print_report(const Object& report, const std::string& zone) {
  const Object& failure = object_at(report, "failure");
  if (flag_at(report, "verified")) {
    print_passed(report, zone);
  } else if (!text_at(failure, "recorded").empty() || !text_at(failure, "decided").empty()) {
    print_table({{"recorded", text_at(failure, "recorded")}, {"expected", text_at(failure, "decided")}});
  }
  for (const json::value& remark : list_at(report, "notes")) say("Note: {}", text_of(remark));
}

Outcome<Object> report_for(const Arguments& arguments) {
  const QueryFields fields = fields_of(arguments, {"since", "until", "from", "to"}, arguments.zone());
  if (asks_server(arguments)) {
    return call_once(arguments, "GET", api_path({"replay", "verify"}, fields));
  }
  const Answer<Range> range = Range::parse(fields, now());
  if (!range) return std::unexpected(failure_of(range.error()));
  RETICK_LET(data, data_folder(arguments));
  ProgressBar bar("Verifying");
  return report_json(verify(data, [&bar](Seq done, Seq total) { bar.show(done, total); }, *range));
}

}  // namespace

Outcome<> verify_journal(const Arguments& arguments) {
  RETICK_LET(report, report_for(arguments));
  if (arguments.json()) {
    print_json(report);
  } else {
    print_report(report, arguments.zone());
  }
  if (flag_at(report, "verified")) return {};
  return fail("verification failed: {}", text_at(object_at(report, "failure"), "message"));
}

}  // namespace retick::cli
