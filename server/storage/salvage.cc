#include "server/storage/salvage.h"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "base/clock.h"
#include "base/time_text.h"
#include "history/export/export.h"
#include "history/recovery.h"
#include "journal/base.h"
#include "journal/folder.h"
#include "journal/snapshots.h"
#include "journal/way_back.h"
#include "server/data_folder.h"
#include "server/storage/child.h"
#include "server/storage/staging.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

using Records = std::map<std::string, std::string>;

// Empty if there is none that a reader can see. One bad copy of the base is none: a server mends that.
std::string find_damage(const fs::path& data) {
  const Result<std::string> checked = run_in_child([&]() -> Result<std::string> {
    RETICK_LET(journal, Journal::open(data));
    RETICK_TRY(check_batches(journal));
    RETICK_TRY(recover_base(journal));
    RETICK_TRY(recover(journal));
    return {};
  });
  if (checked) return {};
  const std::string& message = checked.error().message;
  return message.substr(0, message.find(fmt::format("; {}", kWayBack)));
}

// Never from a scan: an old copy of a page could bring back a token that was revoked.
std::optional<Records> sound_records(const fs::path& data) {
  const Result<std::string> text = run_in_child([&]() -> Result<std::string> {
    constexpr unsigned kSecondsMax = 60;  // A damaged tree can have a cycle.
    alarm(kSecondsMax);
    RETICK_LET(records, read_side_records(data));
    std::ostringstream out;
    for (const auto& [key, value] : records) out << std::quoted(key) << std::quoted(value);
    return out.str();
  });
  if (!text) return std::nullopt;
  Records records;
  std::istringstream in(*text);
  for (std::string key, value; in >> std::quoted(key) >> std::quoted(value);) records.emplace(key, value);
  return records;
}

// A token whose group was lost would let its holder into the next group that takes that id.
bool is_for_a_lost_group(const Records::value_type& record, const State& state) {
  std::istringstream fields(record.second);
  std::string hash;
  std::uint32_t group = 0;
  return record.first.starts_with("token/") && fields >> hash >> group && group != 0 &&
         state.groups.find(GroupId{group}) == nullptr;
}

// The files that salvage replaces stay where they are meanwhile, so after a kill it can start again.
Result<fs::path> keep_damaged_files(const fs::path& data) {
  std::string name = fmt::format("{}{}", kDamagedPrefix, format_instant(wall_instant(system_clock())));
  std::erase(name, ':');
  fs::path aside = data / name;
  RETICK_TRY(make_private_folder(aside));
  for (const fs::path& path : {journal_file(data), end_mark_file(data), snapshot_folder(data), base_folder(data)}) {
    std::error_code error;
    if (!exists(path, error)) continue;
    fs::copy(path, aside / path.filename(), fs::copy_options::recursive | fs::copy_options::create_hard_links, error);
    RETICK_TRY(check_done(error, "set aside", path));
    if (is_directory(path, error)) RETICK_TRY(sync_folder(aside / path.filename()));
  }
  RETICK_TRY(sync_folder(aside));
  return aside;
}

Result<> set_aside_batches(const Remains& remains, const SeqRange& events, Salvaged& report) {
  if (events.first > events.last) return {};
  const fs::path file = report.damaged_files / fmt::format("events-{}-{}.batches", events.first, events.last);
  RETICK_LET(intact, remains.write_batches(events, file));
  report.left_out.push_back({events, intact, intact > 0 ? file : fs::path()});
  return {};
}

Result<> set_aside_the_rest(const Remains& remains, Salvaged& report) {
  Seq next = remains.known().first;
  for (const Stretch& stretch : remains.stretches()) {
    const SeqRange events{stretch.start.head.seq + 1, stretch.last};
    if (events.first < next || events.first > events.last || events.last >= report.kept.first) continue;
    RETICK_TRY(set_aside_batches(remains, {next, events.first - 1}, report));
    const fs::path file = report.damaged_files / fmt::format("events-{}-{}.retick", events.first, events.last);
    RETICK_TRY(write_export(remains.journal_of(stretch), file));
    report.left_out.push_back({events, events.last - events.first + 1, file, true});
    next = events.last + 1;
  }
  RETICK_TRY(set_aside_batches(remains, {next, report.kept.first - 1}, report));
  return set_aside_batches(remains, {report.kept.last + 1, remains.known().last}, report);
}

Result<> stage(const fs::path& data, const Remains& remains, const Staging& staging, Salvaged& report) {
  // Of those that reach furthest, the first has the most history.
  const auto best = std::ranges::max_element(remains.stretches(), {}, &Stretch::last);
  if (best == remains.stretches().end()) {
    return fail(
        "{}; and neither its first batch nor any snapshot is intact, so only `retick restore` can help: "
        "move this folder aside, and restore a backup in its place",
        report.damage);
  }
  RETICK_LET(recovered, recover(remains.journal_of(*best)));
  report.kept = {best->start.head.seq + 1, best->last};
  report.end_time = recovered.state.now();
  report.jobs = recovered.state.job_names.size();

  std::optional<Records> records = sound_records(data);
  report.credentials_kept = records.has_value();
  if (records)
    std::erase_if(*records, [&](const auto& record) { return is_for_a_lost_group(record, recovered.state); });
  RETICK_LET(copy, copy_journal(remains.journal_of(*best, records.value_or(Records())), staging.path()));
  RETICK_TRY(make_private_folder(snapshot_folder(staging.path())));  // To replace the old one, even if empty.
  RETICK_TRY(copy_snapshots(data, staging.path(), copy));
  return staging.record_restore(data, /*salvaged=*/true);
}

}  // namespace

Result<std::optional<Salvaged>> salvage(const fs::path& data, bool forced) {
  if (is_backup(data)) {
    return fail("{} is a backup, which is never changed; copy it, delete {} from the copy, and salvage that",
                data.string(), backup_mark_file("").string());
  }
  if (has_journal(data) == false) return fail("there is no journal in {}", data.string());
  RETICK_LET(staging, Staging::create(data));
  Salvaged report{.damage = find_damage(data)};
  if (report.damage.empty() && !forced) return std::nullopt;
  if (report.damage.contains(kUseNewer)) return std::unexpected(Error{report.damage});

  RETICK_LET(remains, Remains::scan(data));
  RETICK_TRY(stage(data, remains, staging, report));
  RETICK_LET(aside, keep_damaged_files(data));
  report.damaged_files = aside;
  RETICK_TRY(set_aside_the_rest(remains, report));
  RETICK_TRY(staging.install());
  return report;
}

}  // namespace retick
