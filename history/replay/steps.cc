// One job's events, each with what it changed.
#include "base/quote.h"
#include "engine/state/apply.h"
#include "history/describe.h"
#include "history/replay/inquiry.h"
#include "history/replay/views.h"

namespace retick {
namespace replaying {
namespace {

// The job and the run that an event names, if any.
std::pair<JobId, RunId> subject_of(const Event& event) {
  return event.visit([](const auto& body) {
    std::pair<JobId, RunId> subject;
    if constexpr (requires { body.job(); }) subject.first = body.job();
    if constexpr (requires { body.run(); }) {
      subject.second = body.run();
    } else if constexpr (requires { body.trigger(); }) {
      subject.second = body.trigger();
    }
    return subject;
  });
}

class Stepper {
 public:
  Stepper(State state, std::string name) : state_(std::move(state)), name_(std::move(name)) {
    if (const Job* job = state_.find_job(name_)) job_ = job->id;
  }

  bool found() const { return job_ != JobId::none; }
  const State& state() const { return state_; }

  // Follows the job through a change of its name, and the name to a new job.
  bool concerns(const Event& event) {
    if (const auto* save = event.as<command::SaveJob>()) {
      if (view(flatbuffers::GetRoot<JobSpec>(save->spec()->data())->name()) == name_) job_ = save->job();
    }
    if (found() && subject_of(event).first == job_) return true;
    const Job* job = event.kind == event::Kind::command ? state_.jobs.find(job_) : nullptr;
    if (job == nullptr) return false;
    const auto* pause = event.as<command::PauseGroup>();
    return (pause != nullptr && pause->group() == job->spec().group()) || event.as<command::Restored>() != nullptr ||
           event.as<command::Release>() != nullptr;
  }

  void pass(const Event& event) { apply(state_, event); }

  JsonObject step(const Event& event) {
    const RunId run = subject_of(event).second;
    const JsonObject was = view_with(run);
    Names names = names_in(state_);
    names.job = [this, others = names.job](JobId id) { return id == job_ ? name_ : others(id); };
    JsonObject item{{"seq", state_.seq + 1}, {"time", time_json(state_.now())}};
    for (const auto& [key, value] : describe_event(event, names)) {
      if (key == "kind" || key == "account" || key == "message") item[key] = value;
    }
    pass(event);
    item["changes"] = changes_between(was, view_with(run));
    return item;
  }

 private:
  JsonObject view_with(RunId id) const {
    const Job* job = state_.jobs.find(job_);
    JsonObject out = job != nullptr ? whole_job_json(state_, *job) : JsonObject();
    // A job that was just saved or resumed has no next slot until the decision that follows.
    if (job != nullptr && out["state"] == "finished") out["state"] = "active";
    const Run* run = state_.runs.find(id);
    if (run == nullptr || run->job != job_) return out;
    const JsonObject row = row_json(state_, *run);
    for (const char* key : {"status", "executor", "waits_for", "stopping"}) {
      if (row.contains(key)) out[fmt::format("run {} {}", std::to_underlying(id), key)] = row.at(key);
    }
    return out;
  }

  State state_;
  std::string name_;
  JobId job_{};
};

JsonObject answer_steps(const Inquiry& inquiry) {
  const std::string name = inquiry.text("job");
  if (name.empty()) refuse_key("job", "is required: the name of the job to step through");
  const std::size_t limit = inquiry.limit();
  const Range range = inquiry.range();
  Stepper stepper(inquiry.state_before(range), name);

  boost::json::array items;
  boost::json::value next;
  inquiry.walk(stepper.state().seq, through(range.last), [&](Seq seq, const Event& event, std::uint32_t) {
    if (!stepper.concerns(event)) {
      stepper.pass(event);
    } else if (items.size() < limit) {
      items.push_back(stepper.step(event));
    } else {
      next = seq;
    }
    return next.is_null();
  });
  if (!stepper.found()) {
    give_up(QueryError::Kind::not_found, fmt::format("there was no job named {} in that range", quote(name)));
  }
  return {{"job", name}, {"items", std::move(items)}, {"next", next}};
}

}  // namespace
}  // namespace replaying

Answer<JsonObject> replay_steps(const ReplayQuery& query) { return replaying::inquire(query, replaying::answer_steps); }

}  // namespace retick
