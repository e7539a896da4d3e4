#include "executor/session/outbox.h"

#include <algorithm>

#include "schemas/flat.h"

namespace retick::executor {
namespace {

constexpr std::size_t kFrameSizeGoal = std::size_t{4} << 20U;
constexpr std::size_t kReadSizeMax = std::size_t{1} << 20U;
constexpr std::size_t kReadsMax = 1024;

}  // namespace

void Outbox::reset() {
  accepted_.clear();
  results_.clear();
  progress_.clear();
  reads_.clear();
  leaving_ = false;
  for (const auto& [run, result] : ledger_.results()) results_.push_back(run);
  std::ranges::sort(results_);
}

void Outbox::add_read(const Read& read) {
  if (reads_.size() < kReadsMax) reads_.push_back(read);
}

bool Outbox::empty() const {
  return accepted_.empty() && results_.empty() && progress_.empty() && reads_.empty() && !leaving_;
}

// Builds a vector of tables from the front of `items`, for as long as the frame has room.
template <typename Item, typename Build>
auto Outbox::take(std::deque<Item>& items, Build build) {
  using Table = std::invoke_result_t<Build, Outbox*, Item&>;
  std::vector<Table> tables;
  for (; !items.empty() && builder_.GetSize() < kFrameSizeGoal; items.pop_front()) {
    if (const Table table = std::invoke(build, this, items.front()); !table.IsNull()) tables.push_back(table);
  }
  return tables.empty() ? flatbuffers::Offset<flatbuffers::Vector<Table>>() : builder_.CreateVector(tables);
}

ByteView Outbox::take_frame() {
  builder_.Clear();
  const auto accepted = accepted_.empty() ? 0 : builder_.CreateVector(accepted_);
  accepted_.clear();
  const auto results = take(results_, &Outbox::build_result);
  const auto progress = take(progress_, &Outbox::build_progress);
  const auto outputs = take(reads_, &Outbox::build_output);
  const auto update =
      wire::CreateUpdate(builder_, accepted, results, progress, outputs, std::exchange(leaving_, false));
  builder_.Finish(wire::CreateUpstream(builder_, /*hello=*/0, update));
  return view(builder_);
}

flatbuffers::Offset<wire::RunResult> Outbox::build_result(RunId run) {
  const auto found = ledger_.results().find(run);
  if (found == ledger_.results().end()) return 0;  // The server had it from an earlier connection.
  const auto& [head, report] = found->second;
  return wire::CreateRunResult(builder_, run, head.job, head.status, head.exit_code, head.started_us, head.duration_ms,
                               embed(builder_, report.view()));
}

flatbuffers::Offset<wire::Progress> Outbox::build_progress(const RunProgress& progress) {
  return wire::CreateProgress(builder_, progress.key.run, progress.percent, builder_.CreateString(progress.note));
}

flatbuffers::Offset<wire::Output> Outbox::build_output(const Read& read) {
  const bool open = is_open_(read.run);
  const auto part = runner_.read_output({ledger_.mark().journal, read.run}, read.offset,
                                        std::min<std::size_t>(read.size_max, kReadSizeMax));
  const bool found = part || open || ledger_.results().contains(read.run);
  const auto bytes = embed(builder_, part ? as_bytes(part->bytes) : ByteView());
  return wire::CreateOutput(builder_, read.request, found, bytes, part ? part->size : 0, /*ended=*/!open);
}

}  // namespace retick::executor
