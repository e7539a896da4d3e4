// A Scene with an executor, for questions about slots.
#pragma once

#include "tests/history/scene.h"

namespace retick {

class Why : public Scene {
 protected:
  // `at` is a time of the journal's first day, or any other spelling. `waited` has passed since its last event.
  boost::json::value why(const std::string& job, std::string at, Millis waited = 0s) {
    if (at.size() > 2 && at[2] == ':') at = "2027-01-01 " + at;
    const WhyQuery query = answered(WhyQuery::parse({{"job", job}, {"at", at}}, journal_.now() + waited));
    return ask([&](const History& history) { return history.why(query); });
  }

  static std::string undated(std::string all) {
    for (std::size_t date = 0; (date = all.find("2027-01-01T")) != std::string::npos;) all.erase(date, 11);
    return all;
  }

  std::string advice(const std::string& job, const std::string& at) { return undated(text(why(job, at).at("advice"))); }

  // "outcome reason: message", with the first day's date left out.
  std::string told(const std::string& job, const std::string& at, Millis waited = 0s) {
    const boost::json::value answer = why(job, at, waited);
    EXPECT_FALSE(answer.at("events").as_array().empty());
    return undated(pick(answer, {"outcome", "reason"}) + ": " + text(answer.at("message")));
  }

  JobId add(const std::string& name, Millis period, const std::function<void(JobSpecT&)>& change = [](auto&) {}) {
    JobSpecT spec = JournalBuilder::every(name, period);
    change(spec);
    return journal_.add_job(spec);
  }

  JobId add_cron(const std::string& name, const std::string& cron, const std::string& zone = "UTC") {
    return add(name, 0s, [&](JobSpecT& spec) {
      spec.schedule = ScheduleKind::cron;
      spec.cron = cron;
      spec.zone = zone;
    });
  }

  JobId add_child(const std::string& name, std::vector<JobId> parents, AfterMode mode = AfterMode::any) {
    JobSpecT spec = unscheduled(name);
    spec.after = std::move(parents);
    spec.after_mode = mode;
    return journal_.add_job(spec);
  }

  void restart(Millis downtime) {
    journal_.start(downtime);
    journal_.add_executor("a");
  }

  void stop() {
    journal_.command([](auto& b) { return command::CreateStopped(b); }, {}, "");
    journal_.commit();
  }

  ExecutorId executor_ = journal_.add_executor("a");
};

}  // namespace retick
