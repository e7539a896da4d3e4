#include "executor/host_runner.h"

#include <mutex>

#include "executor/actions/handler_call.h"
#include "executor/actions/http_call.h"
#include "executor/actions/process.h"
#include "schemas/flat.h"

namespace retick::executor {
namespace {

constexpr std::size_t kListedHandlersMax = 20;

// Null for a built-in action.
Result<const Repertoire::Entry*> find_handler(const Repertoire& repertoire, const Action& action) {
  if (action.kind() > ActionKind::MAX) return fail("this executor does not know the job's kind of action; upgrade it");
  if (action.kind() != ActionKind::handler) {
    if (repertoire.builtin_actions) return nullptr;
    return fail("this executor runs only its own handlers, and no {} jobs", EnumNameActionKind(action.kind()));
  }
  const auto found = repertoire.handlers.find(view(action.source()));
  if (found != repertoire.handlers.end()) return &found->second;

  std::string names;
  for (std::size_t count = 0; const auto& [name, entry] : repertoire.handlers) {
    names += count == 0 ? "" : ", ";
    names += count < kListedHandlersMax ? name : "...";
    if (count++ == kListedHandlersMax) break;
  }
  return fail("this executor has no handler named \"{}\"; it has {}", view(action.source()),
              names.empty() ? "none" : names);
}

}  // namespace

struct HostRunner::Shared {
  Host host;
  Repertoire repertoire;
  const ProgressSink progress_sink = [this](RunProgress report) { add_progress(std::move(report)); };

  std::mutex mutex;
  Loop* loop = nullptr;  // Null once the runner is gone.
  std::vector<EndedRun> ended;
  std::map<RunKey, RunProgress> progress;

  Outcome perform(const RunOrder& order, const Repertoire::Entry* entry, const std::stop_token& stop,
                  const ProgressSink& sink) const {
    if (stop.stop_requested()) return {.status = Status::killed, .message = std::string(kNotStarted)};
    RunOutput output(host.output, order.key);
    Outcome outcome = entry != nullptr ? call_handler(entry->handler, order, output, stop, sink)
                      : order.action().kind() == ActionKind::http ? run_http_call(order, output, stop)
                                                                  : run_process(order, host, output, stop);
    outcome.output = output.close();
    outcome.worth_syncing = entry == nullptr;
    return outcome;
  }

  void add_ended(EndedRun run) {
    const std::scoped_lock lock(mutex);
    if (ended.empty()) wake();
    progress.erase(run.key);
    ended.push_back(std::move(run));
  }

  void add_progress(RunProgress report) {
    const std::scoped_lock lock(mutex);
    if (progress.empty()) wake();
    const RunKey key = report.key;
    progress.insert_or_assign(key, std::move(report));
  }

  void wake() const {
    if (loop != nullptr) loop->post([] {});
  }
};

HostRunner::HostRunner(Loop& loop, Host host, Repertoire repertoire, std::size_t concurrency)
    : shared_(std::make_shared<Shared>()), pool_(concurrency) {
  shared_->host = std::move(host);
  shared_->repertoire = std::move(repertoire);
  shared_->loop = &loop;
}

HostRunner::~HostRunner() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->loop = nullptr;
}

std::optional<Outcome> HostRunner::start(const RunOrder& order) {
  const auto found = find_handler(shared_->repertoire, order.action());
  if (!found) return Outcome{.message = found.error().message};
  const Repertoire::Entry* entry = *found;
  if (entry != nullptr && entry->quick) return shared_->perform(order, entry, {}, [](const RunProgress&) {});

  std::stop_source source;
  const auto submitted = pool_.submit([shared = shared_, order, entry, stop = source.get_token()] {
    shared->add_ended({order.key, shared->perform(order, entry, stop, shared->progress_sink)});
  });
  if (!submitted) return Outcome{.message = submitted.error().message};
  stops_.emplace(order.key, std::move(source));
  return std::nullopt;
}

void HostRunner::stop(RunKey key) { stops_.at(key).request_stop(); }

std::vector<EndedRun> HostRunner::take_ended() {
  std::unique_lock lock(shared_->mutex);
  std::vector<EndedRun> ended = std::exchange(shared_->ended, {});
  lock.unlock();
  for (const EndedRun& run : ended) stops_.erase(run.key);
  return ended;
}

std::vector<RunProgress> HostRunner::take_progress() {
  const std::scoped_lock lock(shared_->mutex);
  std::vector<RunProgress> reports;
  for (auto& [key, report] : std::exchange(shared_->progress, {})) reports.push_back(std::move(report));
  return reports;
}

std::optional<Runner::OutputPart> HostRunner::read_output(RunKey key, std::uint64_t offset, std::size_t size_max) {
  return shared_->host.output.read(key, offset, size_max);
}

}  // namespace retick::executor
