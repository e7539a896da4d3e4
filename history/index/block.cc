#include "history/index/block.h"

#include <cstring>

namespace retick::history {
namespace {

// Reading an event costs 1; these cost more.
constexpr std::size_t kBatchWeight = 8;
constexpr std::size_t kCommandWeight = 16;
constexpr std::size_t kBytesPerWeight = 128;

}  // namespace

std::uint64_t Block::filter_seed() const {
  std::uint64_t seed = 0;
  std::memcpy(&seed, chain.data(), sizeof seed);
  return seed ^ (first << 24U);
}

std::size_t BuiltBlock::bytes() const {
  return filter.size() * sizeof(FilterLine) + (excerpts ? 8 * ((*excerpts)[0].size() + (*excerpts)[1].size()) : 0);
}

BlockBuilder::BlockBuilder(const Block& before)
    : block_{.first = before.last + 1,
             .last = before.last,
             .previous = before.chain,
             .chain = before.chain,
             .run_before = before.last_run,
             .last_run = before.last_run} {}

Result<bool> BlockBuilder::fill(const Journal& journal, Seq last, std::size_t weight_max) {
  BatchCursor cursor = journal.forwards(block_.last + 1, last);
  while (block_.last < last && weight_ < weight_max) {
    const Result<const Batch*> batch = cursor.next();
    RETICK_TRY(batch);
    if (*batch == nullptr || !(*batch)->header.follows({.seq = block_.last, .chain = block_.chain})) {
      return fail("the journal's chain is broken after event {}", block_.last);
    }
    add(**batch);
  }
  return weight_ >= weight_max;
}

BuiltBlock BlockBuilder::build() const {
  const std::vector<std::pair<Subject, Traits>> subjects(subjects_.begin(), subjects_.end());
  BuiltBlock built{
      .block = block_, .filter = make_filter(subjects, block_.filter_seed()), .excerpts = excerpts_.build()};
  for (const auto& [minute, counts] : minutes_) built.minutes.push_back(counts);
  return built;
}

void BlockBuilder::add(const Batch& batch) {
  Instant time = wall_of(batch.events.opening);
  Seq seq = batch.header.first;
  batch.events.for_each([&](const Event& event) {
    if (const auto* tick = event.as<event::Tick>()) time = wall_of(*tick);
    const auto* closed = event.as<event::Closed>();
    const Traits traits = trait(event) | (closed != nullptr ? trait(closed->status()) : 0);
    block_.traits |= traits;
    block_.time.add(to_ms(time));
    add_subjects(event, traits);
    add_fields(event, time);
    excerpts_.add({seq++, time, event});
  });
  block_.last = batch.header.last();
  block_.chain = batch.header.chain;
  weight_ += kBatchWeight + batch.events.size() + kCommandWeight * batch.events.commands.size() +
             batch.header.stored_size() / kBytesPerWeight;
}

void BlockBuilder::add_subjects(const Event& event, Traits traits) {
  const Ids ids = ids_of(event);
  if (ids.job != JobId::none) subjects_[subject(ids.job)] |= traits;
  if (ids.executor != ExecutorId::none) subjects_[subject(ids.executor)] |= traits;
  if (ids.job != JobId::none && ids.executor != ExecutorId::none) subjects_[subject(ids.job, ids.executor)] |= traits;
  // The block's own runs need no key: their ids are a range.
  for (const RunId run : {ids.run, ids.trigger}) {
    if (run == RunId::none || run > block_.run_before) continue;
    subjects_[subject(run)] |= traits;
    block_.earlier_runs.add(std::to_underlying(run));
  }
  if (event.kind != event::Kind::command) return;
  if (ids.group != GroupId::none) subjects_[subject(ids.group)] |= traits;
  if (const auto name = name_of(event); !name.empty()) subjects_[name_subject(name)] |= traits;
  if (const auto account = account_of(event); !account.empty()) subjects_[account_subject(account)] |= traits;
  if ((traits & kJobChanges) != 0) block_.changed_jobs.add(std::to_underlying(ids.job));
}

void BlockBuilder::add_fields(const Event& event, Instant time) {
  if (const auto* triggered = event.as<event::Triggered>()) {
    block_.due.add(triggered->due_ms());
    add_opening(triggered->trigger(), time);
  } else if (const auto* closed = event.as<event::Closed>()) {
    add_closing(*closed, time);
  } else if (const auto* sent = event.as<event::Sent>()) {
    block_.oldest_sent = std::min(block_.oldest_sent, sent->first());
  } else if (const auto* opened = event.as<event::Opened>()) {
    add_opening(opened->run(), time);
  } else if (const auto* skipped = event.as<event::Skipped>()) {
    block_.due.add(skipped->first_ms());
    block_.due.add(skipped->last_ms());
    counts_at(time).skipped += skipped->count();
  } else if (const auto* deferred = event.as<event::Deferred>()) {
    block_.due.add(deferred->first_ms());
    block_.due.add(deferred->last_ms());
  }
}

void BlockBuilder::add_opening(RunId run, Instant time) {
  block_.last_run = run;
  ++block_.open_runs;
  ++counts_at(time).opened;
}

void BlockBuilder::add_closing(const event::Closed& closed, Instant time) {
  MinuteCounts& counts = counts_at(time);
  ++(closed.status() == Status::succeeded ? counts.succeeded : counts.unsuccessful);
  if (closed.run() <= block_.run_before) {
    earlier_closed_.push_back(closed);
  } else {
    --block_.open_runs;
    block_.outcomes |= trait(closed.status());
  }
}

MinuteCounts& BlockBuilder::counts_at(Instant time) {
  const std::int64_t minute = minute_of(time);
  return minutes_.try_emplace(minutes_.end(), minute, MinuteCounts{.minute = minute})->second;
}

}  // namespace retick::history
