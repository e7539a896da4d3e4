// Writes the data folder that bench/history/run.sh asks its questions of: a day of 10,000 jobs, by the real engine.
//
// Every 100 ms of it is one batch, with the answers to the dispatches of the batch before.
#include <fmt/core.h>

#include <random>

#include "history/indexer.h"
#include "journal/store.h"
#include "tests/support/journal_builder.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

constexpr Instant kBegin = instant(1'767'571'200'000);  // 2026-01-05T00:00:00Z
constexpr Millis kStep = 100ms;
constexpr std::uint32_t kJobs = 10'000;
constexpr std::uint32_t kExecutors = 8;
constexpr GroupId kMain{1};
constexpr GroupId kOrphans{2};  // It never has an executor.
constexpr std::size_t kBatchesPerWrite = 4'096;
constexpr std::uint64_t kSnapshotBytes = 32 << 20;

JobSpecT spec_of(std::uint32_t number) {
  JobSpecT spec = JournalBuilder::every(fmt::format("job-{}", number), number <= 6'000 ? 1min : 5min);
  spec.anchor_ms = to_ms(kBegin + kStep * (number * 7'919 % 3'000));
  spec.retries = number % 4 == 0 ? 1 : 0;
  if (number % 100 == 50) spec.overlap = Overlap::skip;
  if (number % 100 == 51) spec.route = Route::first;
  if (number % 1'000 == 777) spec.group = kOrphans;
  if (number > 8'000 && number <= 8'500) spec.schedule = ScheduleKind::delay;
  if (number > 8'500) {
    spec.schedule = ScheduleKind::cron;
    spec.cron = fmt::format("{} {} * * *", number % 60, number <= 9'500 ? "*" : std::to_string(number % 24));
  }
  if (number == kJobs) spec.cron = "0 0 1 7 *";
  return spec;
}

class Day {
 public:
  explicit Day(std::filesystem::path data)
      : data_(std::move(data)), store_(must(Store::open(data_, Store::Access::write))) {
    engine_.begin_batch();
    start(0ms);
    const std::vector<command::Offset> offsets{{0, 0}};
    order("", [&](auto& b) { return command::CreateSetZoneDirect(b, "UTC", &offsets); });
    order("", [](auto& b) { return command::CreateAddGroupDirect(b, kMain, "default"); });
    order("admin", [](auto& b) { return command::CreateAddGroupDirect(b, kOrphans, "orphans"); });
    connect();
    for (std::uint32_t number = 1; number <= kJobs; ++number) {
      save("deploy", number, spec_of(number));
      if (number % 2'000 == 0) commit();
    }
  }

  void live(std::uint64_t runs) {
    for (std::uint64_t step = 1; std::to_underlying(engine_.state().last_run) < runs; ++step) {
      RETICK_CHECK(now_ < kBegin + 48h);
      answer();
      if (step % 300 == 0) meddle();
      if (step % 100 == 0) {
        for (std::uint32_t id = 1; id <= kExecutors; ++id) engine_.step(Event::of(event::Heartbeat(ExecutorId{id})));
      }
      if (now_ == kBegin + 6h) {
        start(10min);
        connect();
      }
      tick(kStep);
      while (engine_.wake().now) tick(0ms);
      commit();
    }
    order("", [](auto& b) { return command::CreateStopped(b); });
    commit();
    write();
    fmt::print("{} runs, {} events, {} batches\n", std::to_underlying(engine_.state().last_run), head_.seq, batches_);
  }

 private:
  void order(std::string_view account, auto build, const Text& text = {}) {
    engine_.step(Event::of(make_command(account, build), text.view()));
  }

  void tick(Millis passed, Reason after = Reason::none) {
    now_ += passed;
    if (after == Reason::none) elapsed_ += passed;
    engine_.step(Event::of(event::Tick(to_ms(now_) * 1000, elapsed_.count() * 1000, after)));
  }

  void start(Millis downtime) {
    tick(downtime, Reason::server_down);
    order("", [](auto& b) {
      return command::CreateStarted(b, b.CreateString("bench"), 7, 11, command::CreateSettings(b));
    });
  }

  void connect() {
    for (std::uint32_t id = 1; id <= kExecutors; ++id) {
      const std::string name = fmt::format("host-{}", id);
      order("", [&](auto& b) {
        return command::CreateRegisterDirect(b, ExecutorId{id}, kMain, name.c_str(), 1, 100'000, 100'000, 90'000);
      });
    }
  }

  void save(std::string_view account, std::uint32_t number, const JobSpecT& spec) {
    order(
        account, [&](auto& b) { return command::CreateSaveJob(b, JobId{number}, embed(b, pack(spec).view())); },
        JournalBuilder::shell(fmt::format("/opt/jobs/run --task {}", number)));
  }

  // An edit, or a pause of some minutes, every 30 s.
  void meddle() {
    const auto number = static_cast<std::uint32_t>(101 + random_() % 8'000);
    if (random_() % 10 != 0) {
      JobSpecT spec = spec_of(number);
      spec.timeout_ms = 600'000 + static_cast<std::int64_t>(random_() % 1'000) * 1'000;
      return save("alice", number, spec);
    }
    if (paused_ != JobId::none) order("bob", [&](auto& b) { return command::CreatePauseJob(b, paused_, false); });
    paused_ = JobId{number};
    order("bob", [&](auto& b) { return command::CreatePauseJob(b, paused_, true); });
  }

  // One run in 200 fails, and the jobs that skip overlapping slots take too long one time in three.
  void answer() {
    for (const DispatchOrder& run : std::exchange(unanswered_, {})) {
      engine_.step(Event::of(event::Sent(run.number, run.number, to_ms(now_) * 1000 + 2'000, run.executor)));
      engine_.step(Event::of(event::Acknowledged(run.run, run.job, 300)));
      const bool is_slow = std::to_underlying(run.job) % 100 == 50 && random_() % 3 == 0;
      running_.emplace(now_ + (is_slow ? 70s : kStep * static_cast<int>(random_() % 20)), run);
    }
    for (; !running_.empty() && running_.begin()->first <= now_; running_.erase(running_.begin())) {
      const DispatchOrder& run = running_.begin()->second;
      const bool fails = random_() % 200 == 0 && run.job != JobId{1};
      const event::Reported result(run.run, to_ms(now_) * 1000, run.job, run.executor, 90, fails ? 1 : 0,
                                   fails ? Status::failed : Status::succeeded);
      engine_.step(Event::of(result, fails ? complaint_.view() : TextView()));
    }
  }

  void commit() {
    const Bytes& batch = unwritten_.emplace_back(encoder_.encode(engine_.events().list(), 1, head_));
    unanswered_ = std::exchange(engine_.orders(), {}).dispatches;
    engine_.begin_batch();
    ++batches_;
    since_snapshot_ += batch.size();
    if (unwritten_.size() < kBatchesPerWrite && since_snapshot_ < kSnapshotBytes) return;
    write();
    if (since_snapshot_ < kSnapshotBytes) return;
    must(save_snapshot(data_, engine_.state().cut(), head_));
    since_snapshot_ = 0;
  }

  // Many batches share one sync, or writing them would take an hour.
  void write() {
    std::vector<KeyedBatch> keyed;
    keyed.reserve(unwritten_.size());
    for (const Bytes& batch : unwritten_) keyed.push_back({BatchHeader::of(batch.view()).last(), batch.view()});
    if (!keyed.empty()) must(store_->put(keyed, {}));
    unwritten_.clear();
  }

  static Text complaint() {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(CreateReportDirect(builder, "cannot connect to the database: connection refused"));
    return Text::seal(view(builder));
  }

  std::filesystem::path data_;
  std::shared_ptr<Store> store_;
  Engine engine_{State()};
  BatchEncoder encoder_;
  JournalHead head_;
  std::vector<Bytes> unwritten_;
  std::uint64_t batches_ = 0;
  std::uint64_t since_snapshot_ = 0;
  Instant now_ = kBegin;
  Millis elapsed_{0};
  std::mt19937_64 random_{1};
  std::vector<DispatchOrder> unanswered_;
  std::multimap<Instant, DispatchOrder> running_;  // By when they end.
  JobId paused_{};
  Text complaint_ = complaint();
};

// An existing journal is kept, and only its index is brought up to date.
void generate(const std::filesystem::path& data, std::uint64_t runs) {
  if (!std::filesystem::exists(data)) {
    const std::filesystem::path draft = data.string() + ".draft";
    std::filesystem::remove_all(draft);
    must(make_private_folder(draft));
    must(Store::create(draft));
    Day(draft).live(runs);
    std::filesystem::rename(draft, data);
  }
  Indexer indexer(must(Journal::open(data)));
  while (must(indexer.catch_up())) {
  }
}

}  // namespace
}  // namespace retick

int main(int count, char** words) {
  if (count != 2) {
    fmt::print(stderr, "usage: history_bench FOLDER\n");
    return 2;
  }
  try {
    retick::generate(words[1], 10'000'000);
  } catch (const std::exception& error) {
    fmt::print(stderr, "history_bench: {}\n", error.what());
    return 1;
  }
}
