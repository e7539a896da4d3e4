#include "tests/simulator/commands/operator.h"

#include "base/time_text.h"
#include "server/commands/admission.h"
#include "server/commands/zones.h"
#include "tests/world/commands.h"

namespace retick::sim {
namespace {

constexpr std::size_t kJobsMax = 5;
constexpr const char* kChangingZone = "Etc/GMT";

constexpr std::array kVerbs{"add",   "edit",    "edit",     "edit",     "edit", "run",      "pin",
                            "pause", "resume",  "resume",   "remove",   "kill", "backfill", "group",
                            "drain", "undrain", "calendar", "snapshot", "zone", "snapshot"};

// The checks understand the cron expressions here: a step of seconds, then perhaps an hour or the working days.
constexpr std::array kSchedules{"every=350ms",
                                "every=900ms",
                                "every=1s",
                                "delay=200ms",
                                "every=2s",
                                "every=3s",
                                "every=7s",
                                "delay=1s",
                                "delay=4s",
                                "cron=\"*/2 * * * * ?\"",
                                "cron=\"*/7 * * * * ?\"",
                                "cron=\"*/3 * 0 * * ?\"",
                                "cron=\"*/3 * 23 * * ?\"",
                                "cron=\"*/4 * * ? * MON-FRI\""};

// One that ends with '=' gets a job or a time.
constexpr std::array kSettings{"at=",
                               "start=",
                               "end=",
                               "after=",
                               "after=",
                               "after=none",
                               "after_mode=all after=",
                               "jitter=1500ms",
                               "jitter=20s",
                               "jitter=none",
                               "zone=Etc/GMT",
                               "zone=Etc/GMT-1",
                               "calendar=days",
                               "misfire=skip",
                               "misfire=once",
                               "misfire=all misfire_limit=4",
                               "overlap=queue",
                               "overlap=skip",
                               "overlap=replace",
                               "overlap=allow",
                               "overlap=allow",
                               "overlap_scope=executor",
                               "overlap_scope=group",
                               "queue_depth=1",
                               "queue_depth=3",
                               "timeout=1s",
                               "timeout=200ms retries=1",
                               "retries=2",
                               "retries=1 retry_delay=3s",
                               "retries=3 retry_delay=500ms retry_backoff=exponential",
                               "retries=1 retry_lost=true",
                               "route=round",
                               "route=first",
                               "route=last",
                               "route=hash",
                               "route=random",
                               "route=lfu",
                               "route=lru",
                               "route=failover",
                               "route=busyover",
                               "route=least-loaded",
                               "route=broadcast",
                               "route=broadcast shards=3",
                               "group=other",
                               "group=default",
                               "group=xxl",
                               "param={{due}}",
                               "pause_scope=schedule",
                               "pause_scope=all",
                               "paused=true",
                               "paused=false"};

std::vector<const char*> some_of(std::span<const char* const> all, std::size_t odds, Chance& chance) {
  std::vector<const char*> chosen{chance.among(all)};
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const char*) { return chance.one_in(odds); });
  return chosen;
}

}  // namespace

Operator::Operator(Stage& stage, ServerNode& server)
    : stage_(stage),
      chance_(stage.chance),
      server_(server),
      verbs_(some_of(kVerbs, chance_.any({1, 2, 4}), chance_)),
      settings_(some_of(kSettings, chance_.any({1, 3, 8}), chance_)) {
  server_.request([this](Scheduler& scheduler) {
    give(scheduler, "add-group other");
    if (stage_.mix.xxl_hosts > 0) give(scheduler, fmt::format("add-group {} xxl=true", kXxlGroup));
    give(scheduler, command("calendar", scheduler.state()));
    for (std::size_t jobs = 1 + chance_.below(3); jobs > 0; --jobs) {
      give(scheduler, new_job());
      for (std::size_t edits = chance_.below(10); edits > 0; --edits) {
        give(scheduler, fmt::format("edit job{} {}", jobs_added_, setting(scheduler.state())));
      }
    }
  });
  plan_next();
}

void Operator::plan_next() {
  stage_.timeline.after(chance_.up_to(stage_.mix.command_gap), [this] {
    if (!stage_.stormy()) return;
    server_.request([this](Scheduler& scheduler) { act(scheduler); });
    plan_next();
  });
}

void Operator::act(Scheduler& scheduler) {
  const State& state = scheduler.state();
  if (!stage_.stormy()) return;
  if (state.held && chance_.one_in(2)) return give(scheduler, "release");
  const std::string verb = state.job_names.empty() ? "add" : chance_.among(verbs_);
  if (verb == "snapshot") return server_.take_snapshot();
  if (verb == "zone") return update_zone(scheduler);
  if (verb != "add" || state.job_names.size() < kJobsMax) give(scheduler, command(verb, state));
}

void Operator::make_amends() {
  server_.request([this](Scheduler& scheduler) {
    const State& state = scheduler.state();
    if (state.held) give(scheduler, "release");
    if (state.find_group("other") == nullptr) give(scheduler, "add-group other");
    // A backlog in a group with no executor is missed at one slot a minute, which would take too long to watch.
    for (const JobId id : state.jobs.ids([](const Job& job) { return !job.extras().backlog.empty(); })) {
      const bool is_stranded = stage_.mix.hosts < 3 && state.groups[state.jobs[id].spec().group()].name == "other";
      if (is_stranded) give(scheduler, fmt::format("edit {} group=default", state.jobs[id].name()));
    }
    for (const ExecutorId id : state.executors.ids([](const Executor& executor) { return executor.drained; })) {
      give(scheduler, "undrain " + state.executors[id].name);
    }
  });
}

void Operator::give(Scheduler& scheduler, const std::string& line) {
  const std::string refusal = operate(scheduler, line);
  stage_.trace("> {}{}{}", line, refusal.empty() ? "" : "  refused: ", refusal);
}

// New tzdata, in which the clocks change by an hour at about this time. A restart brings the host's table back.
void Operator::update_zone(Scheduler& scheduler) {
  Admission admission(scheduler, {});
  const std::int64_t at_s = (to_ms(admission.now()) / 1000) - 5 + static_cast<std::int64_t>(chance_.below(25));
  const std::array<OffsetChange, 2> changes{{{0, 0}, {at_s, chance_.any({3600, -3600})}}};
  stage_.trace("> zone {} by {} s from {}", kChangingZone, changes[1].offset_s, format_instant(instant(at_s * 1000)));
  submit_zone(admission, kChangingZone, changes);
}

std::string Operator::command(const std::string& verb, const State& state) {
  if (verb == "add") return new_job();
  if (verb == "group") {
    const std::string what = chance_.any({"pause", "resume", "resume", "add", "remove"});
    return what + "-group " + (what == "remove" || chance_.one_in(3) ? "other" : "default");
  }
  if (verb == "calendar") {
    return chance_.any({"calendar days exclude=2027-01-08", "calendar days exclude=2027-01-09",
                        "calendar days extra=2027-01-09", "calendar days exclude=2027-01-08 extra=2027-01-09"});
  }
  if (verb == "kill") {
    const std::vector<RunId> open = state.runs.ids([](const Run&) { return true; });
    return fmt::format("kill {}", open.empty() ? 1 : std::to_underlying(chance_.among(open)));
  }
  const std::size_t place = chance_.below(stage_.mix.hosts + stage_.mix.xxl_hosts);
  const std::string host =
      place < stage_.mix.hosts ? std::string(1, static_cast<char>('A' + place)) : xxl_address(place - stage_.mix.hosts);
  if (verb.ends_with("drain")) return verb + " " + host;

  const std::string name = job(state);
  if (verb == "remove" && state.job_names.size() == 1) return new_job();
  if (verb == "edit") return "edit " + name + " " + (chance_.one_in(5) ? chance_.among(kSchedules) : setting(state));
  if (verb == "pin") return "run " + name + " executor=" + host;
  if (verb != "backfill") return verb + " " + name;
  const std::string from = time_near(state.now(), -14s, -8s);
  return "backfill " + name + " from=" + from + " to=" + time_near(state.now(), -8s, 0s);
}

std::string Operator::new_job() {
  const bool is_xxl = stage_.mix.xxl_hosts > 0 && !chance_.one_in(4);
  return fmt::format("add job{} {} group={}", ++jobs_added_, chance_.among(kSchedules), is_xxl ? kXxlGroup : "default");
}

std::string Operator::setting(const State& state) {
  std::string chosen = chance_.among(settings_);
  if (!chosen.ends_with('=')) return chosen;
  if (!chosen.ends_with("after=")) return chosen + time_near(state.now(), -5s, 30s);
  const std::string parents = job(state);
  return chosen + parents + (chance_.one_in(2) ? "," + job(state) : "");
}

std::string Operator::job(const State& state) {
  const std::vector<JobId> ids = state.jobs.ids([](const Job& known) { return !known.removed; });
  return ids.empty() ? "none" : std::string(state.jobs[chance_.among(ids)].name());
}

std::string Operator::time_near(Instant now, Millis from, Millis to) {
  return format_instant(now + from + std::chrono::floor<Millis>(chance_.up_to(to - from)));
}

}  // namespace retick::sim
