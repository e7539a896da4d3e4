// Reruns a range with one job changed, and compares the fates of its slots, and of all others that differ.
#include <algorithm>

#include "base/quote.h"
#include "base/time_text.h"
#include "engine/limits.h"
#include "engine/state/apply.h"
#include "history/replay/inquiry.h"
#include "history/replay/what_if/comparison.h"

namespace retick {
namespace replaying {
namespace {

Assumption assumption_of(const Inquiry& inquiry) {
  Assumption assumption;
  if (const std::string text = inquiry.text("assume_duration"); !text.empty()) {
    const Result<Millis> duration = parse_duration(text);
    if (!duration) refuse_key("assume_duration", duration.error().message);
    assumption.duration = *duration;
  }
  const std::string result = inquiry.text("assume_result");
  if (result == "failed") {
    assumption.result = Status::failed;
  } else if (!result.empty() && result != "succeeded") {
    refuse_key("assume_result", fmt::format("{} is not a result; use succeeded or failed", quote(result)));
  }
  return assumption;
}

// Finds the end of the range, the job (the last to have the name), and what all jobs and executors were called.
Scope survey(const Inquiry& inquiry, const State& start, const Range& range) {
  const std::string name = inquiry.text("job");
  Scope scope{.since = start.now(), .until = start.now(), .first = start.seq + 1, .last = start.seq};
  start.jobs.for_each([&](const Job& job) { scope.jobs[job.id] = job.name(); });
  start.executors.for_each([&](const Executor& executor) { scope.executors[executor.id] = executor.name; });
  if (const Job* job = start.find_job(name)) scope.job = job->id;

  inquiry.walk(start.seq, through(range.last), [&](Seq seq, const Event& event, std::uint32_t rules) {
    if (rules != kRulesVersion) {
      refuse_key("since", fmt::format("event {} was decided under other rules (version {}), which this retick cannot "
                                      "rerun; choose a range without such events",
                                      seq, rules));
    }
    scope.last = seq;
    if (const auto* tick = event.as<event::Tick>()) {
      scope.until = wall_of(*tick);
      if (seq == 1) scope.since = scope.until;
    } else if (const auto* save = event.as<command::SaveJob>()) {
      scope.jobs[save->job()] = view(flatbuffers::GetRoot<JobSpec>(save->spec()->data())->name());
      if (scope.jobs[save->job()] == name) scope.job = save->job();
    } else if (const auto* registration = event.as<command::Register>()) {
      scope.executors[registration->executor()] = view(registration->name());
    }
    return true;
  });
  if (scope.job == JobId::none) {
    give_up(QueryError::Kind::not_found, fmt::format("there was no job named {} in that range", quote(name)));
  }
  return scope;
}

Fates recorded_fates(const Inquiry& inquiry, const State& start, const Scope& scope, const std::set<JobId>& followed) {
  State state = copy_of(start);
  Fates fates(state, followed);
  Seq input = 0;
  inquiry.walk(start.seq, {.seq = scope.last}, [&](Seq seq, const Event& event, std::uint32_t) {
    if (is_input(event.kind)) input = seq;
    apply(state, event);
    fates.see(state, input, event);
    return true;
  });
  fates.finish(state);
  return fates;
}

void feed_all(const Inquiry& inquiry, const Scope& scope, Rerun& rerun) {
  inquiry.walk(scope.first - 1, {.seq = scope.last}, [&](Seq seq, const Event& event, std::uint32_t) {
    if (!is_input(event.kind)) return true;
    if (rerun.real_seq() + 1 != seq) {
      give_up(QueryError::Kind::damaged,
              fmt::format("the events before {} are not what the engine decides; see `retick replay verify`", seq));
    }
    rerun.feed(seq, event);
    return true;
  });
}

// The jobs that went otherwise, or whose real runs were needed.
std::set<JobId> touched_jobs(const Fates& real, const Fates& changed, const StandIns& stand_ins) {
  std::set<JobId> jobs;
  for (const auto& [one, other] : {std::pair(&real, &changed), std::pair(&changed, &real)}) {
    for (const auto& [job, digest] : one->digests()) {
      const auto found = other->digests().find(job);
      if (found == other->digests().end() || found->second != digest) jobs.insert(job);
    }
  }
  for (const RunName& run : stand_ins.played()) jobs.insert(run.trigger.job);
  return jobs;
}

JsonObject answer_what_if(const Inquiry& inquiry, const SpecChange& change) {
  // After so many rounds that each found more jobs, all are followed.
  constexpr int kRoundsMax = 3;
  const std::size_t limit = inquiry.limit();
  const Assumption assumption = assumption_of(inquiry);
  const Range range = inquiry.range();
  for (const auto& [key, end] : {std::pair("since", range.first), std::pair("until", range.last)}) {
    if (end && end->seq != 0) refuse_key(key, "must be a time, not an event's number");
  }
  const State start = inquiry.state_before(range);
  const Scope scope = survey(inquiry, start, range);

  // Keeping every job's slots could take more memory than there is, so the first round tells which ones matter.
  std::set<JobId> followed{scope.job};
  for (int round = 1;; ++round) {
    const Fates real = recorded_fates(inquiry, start, scope, followed);
    StandIns stand_ins(real, assumption);
    const auto on_own_tick = [&](Seq fed) { inquiry.report_progress(fed - start.seq, scope.last - start.seq); };
    Rerun rerun(start, {scope.job, change, followed, on_own_tick}, stand_ins);
    feed_all(inquiry, scope, rerun);

    const std::set<JobId> touched = touched_jobs(real, rerun.fates(), stand_ins);
    if (std::ranges::includes(followed, touched)) return compare({scope, real, rerun, stand_ins, assumption}, limit);
    followed.insert(touched.begin(), touched.end());
    if (round < kRoundsMax) continue;
    for (const auto& [job, name] : scope.jobs) followed.insert(job);
  }
}

}  // namespace
}  // namespace replaying

Answer<JsonObject> replay_what_if(const ReplayQuery& query, const SpecChange& change) {
  return replaying::inquire(query, [&](const auto& inquiry) { return replaying::answer_what_if(inquiry, change); });
}

}  // namespace retick
