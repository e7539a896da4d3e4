#include "history/export/export.h"

#include <algorithm>

#include "engine/snapshot/codec.h"
#include "history/recovery.h"
#include "journal/export/export_file.h"

namespace retick {
namespace {

void redact(Text& text) { text = Text(TextView(text.view().digest())); }
void redact(std::vector<ShardReport>& reports) {
  for (ShardReport& shard : reports) redact(shard.report);
}

void redact(State& state) {
  const auto all = [](const auto&) { return true; };
  for (const JobId id : state.jobs.ids(all)) {
    Job& job = state.jobs[id];
    redact(job.action);
    if (!job.own_extras) continue;
    redact(job.edit_extras().reports);
    for (ScriptVersion& version : job.edit_extras().scripts) redact(version.action);
  }
  for (const RunId id : state.triggers.ids(all)) {
    Trigger& trigger = state.triggers[id];
    redact(trigger.param);
    redact(trigger.given);
    redact(trigger.reports);
  }
  for (const RunId id : state.runs.ids(all)) redact(state.runs[id].report);
}

// The last event that the range leaves out before it, or 0.
Result<Seq> last_left_out(const Journal& journal, const ExportOptions& options) {
  const Seq by_seq = std::max<Seq>(options.first, 1) - 1;
  if (options.since == Instant::min()) return by_seq;
  const Result<Recovered> before = recover(journal, {.time = options.since - Millis{1}});
  if (before) return std::max(by_seq, before->state.seq);
  if (is_not_kept(before.error())) return by_seq;
  return std::unexpected(before.error());
}

// The state before the first batch of the range.
Result<Recovered> base_of(const Journal& journal, const ExportOptions& options) {
  const Result<Seq> left_out = last_left_out(journal, options);
  RETICK_TRY(left_out);
  const Result<JournalStart> start = journal.start();
  RETICK_TRY(start);
  if (start->has_base() && (options.last <= start->head.seq || options.until < start->time)) {
    return fail_not_kept(*start);
  }
  if (*left_out <= start->head.seq) return recover_base(journal);
  BatchCursor cursor = journal.forwards(*left_out + 1, options.last);
  const Result<const Batch*> first = cursor.next();
  RETICK_TRY(first);
  if (*first == nullptr) return fail("the journal has no event in that range");
  return recover(journal, {.seq = (*first)->header.first - 1});
}

Instant first_time(const EventList& events) {
  return wall_of(events.order.front() == event::Kind::tick ? events.all<event::Tick>().front() : events.opening);
}

Instant last_time(const EventList& events) {
  const std::span<const event::Tick> ticks = events.all<event::Tick>();
  return wall_of(ticks.empty() ? events.opening : ticks.back());
}

// Lets go of the state before the batches are written.
Result<ExportWriter> begin_export(const Journal& journal, const std::filesystem::path& path,
                                  const ExportOptions& options, JournalStart& start) {
  Result<Recovered> base = base_of(journal, options);
  RETICK_TRY(base);
  start = {base->head, base->state.now()};
  Result<ExportWriter> file = ExportWriter::create(path, start, options.redact || journal.is_redacted());
  if (!file || !start.has_base()) return file;
  if (options.redact) redact(base->state);
  RETICK_TRY(encode_snapshot(base->state.cut(), [&](ByteView chunk) { return file->add_chunk(chunk); }));
  return file;
}

}  // namespace

Result<Exported> write_export(const Journal& journal, const std::filesystem::path& file, const ExportOptions& options) {
  const Result<JournalHead> end = journal.head();
  RETICK_TRY(end);
  Exported done;
  Result<ExportWriter> writer = begin_export(journal, file, options, done.start);
  RETICK_TRY(writer);

  const Seq before = done.start.head.seq;
  const Seq last = std::min(options.last, end->seq);
  for (BatchCursor cursor = journal.forwards(before + 1, last);;) {
    if (options.stop.stop_requested()) return fail("the export to {} was cancelled", file.string());
    const Result<const Batch*> batch = cursor.next();
    RETICK_TRY(batch);
    if (*batch == nullptr || first_time((*batch)->events) > options.until) break;
    RETICK_TRY(writer->add_batch(**batch));
    done.head = (*batch)->header.head();
    done.end_time = last_time((*batch)->events);
    ++done.batches;
    if (options.progress) options.progress(std::min(done.head.seq, last) - before, last - before);
  }
  if (done.batches == 0) return fail("the journal has no event in that range");
  const Result<std::uint64_t> size = writer->publish();
  RETICK_TRY(size);
  done.bytes = *size;
  return done;
}

}  // namespace retick
