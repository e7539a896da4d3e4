#include "server/xxl/executors/killer.h"

#include <algorithm>

#include "server/xxl/executors/requests.h"

namespace retick::xxl {
namespace {

constexpr Millis kKillRetry{1'000};
// An answered kill can still have missed: a run that was in doubt may have arrived after it.
constexpr Millis kKillRepeat{5'000};

}  // namespace

std::vector<RunId> runs_there(const State& state, JobId job, ExecutorId executor) {
  std::vector<RunId> runs;
  const Job* row = state.jobs.find(job);
  if (row == nullptr) return runs;
  for (const RunId trigger : row->triggers) {
    std::ranges::copy_if(state.triggers[trigger].runs, std::back_inserter(runs),
                         [&](RunId id) { return state.runs[id].sent() && state.runs[id].executor == executor; });
  }
  return runs;
}

bool Killer::is_stopping(RunId id) const {
  const Run* run = fleet_.state().runs.find(id);
  return run != nullptr && run->sent() && run->executor == executor_ && run->stop != Reason::none;
}

// Once the executor has heard it, a repeat is not worth the job's other runs.
bool Killer::is_needed(JobId job, Kill& kill) const {
  std::erase_if(kill.runs, [&](RunId id) { return !is_stopping(id); });
  if (kill.runs.empty()) return false;
  return !kill.answered || runs_there(fleet_.state(), job, executor_).size() == kill.runs.size();
}

void Killer::stop(RunId run) {
  if (!is_stopping(run)) return;
  const JobId job = fleet_.state().runs[run].job;
  Kill& kill = kills_[job];
  if (std::ranges::find(kill.runs, run) == kill.runs.end()) kill.runs.push_back(run);
  kill.answered = false;
  if (!kill.on_its_way) send(job, kill);
}

// The Kill stays in the map for as long as it is on its way.
void Killer::send(JobId job, Kill& kill) {
  const auto body = [this, job, &kill] {
    kill.on_its_way = is_needed(job, kill);
    return kill.on_its_way ? std::optional(job_request(job)) : std::nullopt;
  };
  const auto done = [this, &kill](const Reply& reply, std::string_view) {
    kill.on_its_way = false;
    kill.answered = reply.kind != Reply::Kind::unclear && reply.kind != Reply::Kind::wrong_token;
    kill.due = fleet_.clock.steady() + (kill.answered ? kKillRepeat : kKillRetry);
  };
  kill.on_its_way = true;
  line_.ask({"/kill", job, body, done});
}

void Killer::keep_alive() {
  for (auto& [job, kill] : kills_) {
    if (!kill.on_its_way && is_needed(job, kill) && fleet_.clock.steady() >= kill.due) send(job, kill);
  }
  std::erase_if(kills_, [](const auto& entry) { return !entry.second.on_its_way && entry.second.runs.empty(); });
}

}  // namespace retick::xxl
