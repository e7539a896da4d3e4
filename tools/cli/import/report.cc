#include "tools/cli/import/report.h"

#include <algorithm>
#include <map>
#include <vector>

#include "tools/cli/client/target.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

// Every failure and warning is named, but a note may apply to all jobs.
constexpr std::size_t kNotedSubjectsMax = 10;
constexpr std::size_t kSubjectNameSizeMax = 80;

std::size_t count_findings(std::span<const Object> findings, std::string_view key, std::string_view value) {
  return std::ranges::count(findings, value, [&](const Object& finding) { return text_at(finding, key); });
}

std::string subject_text(const Object& finding) {
  return fmt::format("{} {} {}", text_at(finding, "kind"), number_at(finding, "id"),
                     quote(shortened(text_at(finding, "name"), kSubjectNameSizeMax)));
}

// Those with one message are shown together.
void print_level(std::span<const Object> findings, std::string_view level, std::string_view heading) {
  std::vector<std::vector<const Object*>> alike;
  std::map<std::string, std::size_t> places;
  for (const Object& finding : findings) {
    if (text_at(finding, "level") != level) continue;
    const auto [place, is_new] = places.emplace(text_at(finding, "message"), alike.size());
    if (is_new) alike.emplace_back();
    alike[place->second].push_back(&finding);
  }
  if (alike.empty()) return;
  say("{}", heading);
  for (const auto& same : alike) {
    const std::size_t shown = level == "note" ? std::min(same.size(), kNotedSubjectsMax) : same.size();
    for (const Object* finding : std::span(same).first(shown)) say("  {}", subject_text(*finding));
    if (shown < same.size()) say("  and {} more, which --json lists", same.size() - shown);
    say("      {}", text_at(*same.front(), "message"));
  }
  say("");
}

void print_totals(const Object& totals) {
  std::vector<Row> rows{{"WHAT", "CREATED", "UPDATED", "UNCHANGED", "FAILED"}};
  for (const char* kind : {"groups", "jobs", "users"}) {
    Row& row = rows.emplace_back(Row{kind});
    for (const char* fate : {"created", "updated", "unchanged", "failed"}) {
      row.push_back(text_at(object_at(totals, kind), fate));
    }
  }
  print_table(rows);
  say("");
}

void print_next_step(const Arguments& arguments, const Object& totals) {
  const std::uint64_t held = number_at(totals, "held");
  if (arguments.flag("dry-run")) {
    say("This was a dry run: nothing was changed. {} would await release.", count_of(held, "job"));
  } else if (held > 0) {
    say("Awaiting release: {}. Stop the old centre, import again, and then run: {}", count_of(held, "job"),
        command_hint(arguments, "import release"));
  } else if (number_at(totals, "active") == 0) {
    say("No job awaits release, so all stay paused. Start one with: {}", command_hint(arguments, "job resume NAME"));
  }
}

}  // namespace

Outcome<> print_import_report(const Arguments& arguments, std::span<const Object> findings, Object totals) {
  if (arguments.json()) {
    std::ranges::for_each(findings, print_json);
    totals["dry_run"] = arguments.flag("dry-run");
    print_json(totals);
  } else {
    print_level(findings, "failed", "Not carried over:");
    print_level(findings, "warning", "Will be different:");
    print_level(findings, "note", "Notes:");
    print_totals(totals);
    if (count_findings(findings, "code", "wrong_zone") == 0) print_next_step(arguments, totals);
  }
  if (const std::size_t astray = count_findings(findings, "code", "wrong_zone"); astray > 0) {
    return fail(
        "THE ZONE IS PROBABLY WRONG: the old centre has planned {} for other times than retick would. Do not release; "
        "import again with the --zone of the old centre's JVM",
        count_of(astray, "job"));
  }
  const std::size_t failures = count_findings(findings, "level", "failed");
  if (failures == 0) return {};
  return fail("not all {} carried over: see the {} in the report", arguments.flag("dry-run") ? "would be" : "was",
              count_of(failures, "failure"));
}

}  // namespace retick::cli
