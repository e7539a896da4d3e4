// The log is a row of entries, each one write: an EntryHead, then items. An item is a kind and its body.
#include "executor/session/ledger.h"

#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/utf8.h"
#include "executor/raw.h"
#include "schemas/flat.h"

namespace retick::executor {
namespace {

constexpr std::uint64_t kFormat = 1;
constexpr char kResultItem = 'R';   // A SavedResult::Head and the report.
constexpr char kSettledItem = 'S';  // A RunId.
constexpr std::size_t kSlackMax = std::size_t{4} << 20U;

struct MarkRecord {
  std::uint64_t checksum = 0;
  Mark mark;
  std::uint64_t boot = 0;
};

struct EntryHead {
  std::uint64_t checksum = 0;
  std::uint64_t format = kFormat;
  std::uint64_t journal = 0;
  std::uint64_t items_size = 0;
};

// A record starts with the checksum of the rest.
std::uint64_t checksum_of(std::string_view record) {
  record.remove_prefix(sizeof(std::uint64_t));
  return XXH3_64bits(record.data(), record.size());
}

std::size_t stored_size(const SavedResult& result) { return 1 + sizeof result.head + result.report.size(); }

}  // namespace

Result<> Ledger::load() {
  const auto contents = storage_.load();
  RETICK_TRY(contents);
  std::string_view bytes = contents->mark;
  const auto record = take_raw<MarkRecord>(bytes);
  const bool mark_known = record && record->checksum == checksum_of(raw_bytes(*record));
  if (mark_known) mark_ = record->mark;
  if (mark_known && record->boot != boot_) mark_.incarnation = 0;
  for (const std::string& log : contents->logs) RETICK_TRY(replay(log, mark_known));
  return {};
}

Result<> Ledger::replay(std::string_view log, bool mark_known) {
  for (std::string_view rest = log; const auto head = take_raw<EntryHead>(rest); log = rest) {
    if (head->items_size > rest.size()) break;
    if (head->checksum != checksum_of(log.substr(0, sizeof *head + head->items_size))) break;
    if (head->format != kFormat) return fail("the state folder was written by a newer retick; run that version");
    if (!mark_known && std::exchange(mark_.journal, head->journal) != head->journal) forget_all();
    if (head->journal == mark_.journal) replay_items(rest.substr(0, head->items_size));
    rest.remove_prefix(head->items_size);
  }
  return {};
}

void Ledger::replay_items(std::string_view items) {
  while (const auto kind = take_raw<char>(items)) {
    if (*kind == kSettledItem) {
      forget(take_raw<RunId>(items).value_or(RunId::none));
      continue;
    }
    const auto head = take_raw<SavedResult::Head>(items);
    RETICK_CHECK(*kind == kResultItem && head && head->report_size <= items.size());
    keep({*head, head->report_size > 0 ? Bytes(as_bytes(items.substr(0, head->report_size))) : Bytes()});
    items.remove_prefix(head->report_size);
  }
}

Result<> Ledger::set_mark(const Mark& mark) {
  MarkRecord record{.mark = mark, .boot = boot_};
  record.checksum = checksum_of(raw_bytes(record));
  RETICK_TRY(storage_.write_mark(raw_bytes(record)));
  if (mark.journal != mark_.journal) {
    forget_all();
    must_rewrite_ = true;
  }
  mark_ = mark;
  return {};
}

void Ledger::add(RunId run, JobId job, Micros started, Micros duration, const Outcome& outcome) {
  const auto duration_ms = std::clamp<std::int64_t>(std::chrono::floor<Millis>(duration).count(), 0,
                                                    std::numeric_limits<std::uint32_t>::max());
  SavedResult result{.report = make_report(outcome)};
  result.head = {.run = run,
                 .started_us = started.count(),
                 .job = job,
                 .duration_ms = static_cast<std::uint32_t>(duration_ms),
                 .report_size = static_cast<std::uint32_t>(result.report.size()),
                 .exit_code = outcome.exit_code,
                 .status = outcome.status};
  if (!must_rewrite_) stage(result);
  must_sync_ = must_sync_ || outcome.worth_syncing;
  keep(std::move(result));
}

Bytes Ledger::make_report(const Outcome& outcome) {
  if (outcome.message.empty() && outcome.output.size == 0) return {};
  const std::string text = to_utf8(std::string_view(outcome.message).substr(0, kMessageSourceSize));
  builder_.Clear();
  const auto message = builder_.CreateString(cut_utf8(text, kMessageSizeMax));
  const ByteView tail = as_bytes(outcome.output.tail);
  builder_.Finish(CreateReport(builder_, message, tail.empty() ? 0 : builder_.CreateVector(tail.data(), tail.size()),
                               outcome.output.size));
  return Bytes(view(builder_));
}

void Ledger::settle(RunId run) {
  if (!forget(run) || must_rewrite_) return;
  begin_item(kSettledItem);
  entry_ += raw_bytes(run);
}

void Ledger::keep(SavedResult&& result) {
  const RunId run = result.head.run;
  const std::size_t size = stored_size(result);
  if (results_.try_emplace(run, std::move(result)).second) results_size_ += size;
}

bool Ledger::forget(RunId run) {
  const auto found = results_.find(run);
  if (found == results_.end()) return false;
  results_size_ -= stored_size(found->second);
  results_.erase(found);
  return true;
}

void Ledger::forget_all() {
  results_.clear();
  results_size_ = 0;
}

void Ledger::begin_item(char kind) {
  if (entry_.empty()) entry_.resize(sizeof(EntryHead));
  entry_ += kind;
}

void Ledger::stage(const SavedResult& result) {
  begin_item(kResultItem);
  entry_ += raw_bytes(result.head);
  entry_ += as_chars(result.report.view());
}

void Ledger::seal_entry() {
  EntryHead head{.journal = mark_.journal, .items_size = entry_.size() - sizeof(EntryHead)};
  std::memcpy(entry_.data(), &head, sizeof head);
  head.checksum = checksum_of(entry_);
  std::memcpy(entry_.data(), &head, sizeof head);
}

Result<> Ledger::flush() {
  if (must_rewrite_ || log_size_ > kSlackMax + 2 * results_size_) return rewrite();
  if (entry_.empty()) return {};
  seal_entry();
  auto appended = storage_.append(entry_);
  log_size_ += entry_.size();
  entry_.clear();
  must_rewrite_ = !appended;  // Nothing after a torn entry would be read.
  if (std::exchange(must_sync_, false)) storage_.sync();
  return appended;
}

Result<> Ledger::rewrite() {
  entry_.assign(sizeof(EntryHead), '\0');
  for (const auto& [run, result] : results_) stage(result);
  seal_entry();
  auto started = storage_.start_log(entry_);
  log_size_ = entry_.size();
  entry_.clear();
  must_rewrite_ = !started;
  must_sync_ = false;
  return started;
}

}  // namespace retick::executor
