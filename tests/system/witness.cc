#include "tests/system/witness.h"

#include <boost/json/serialize.hpp>

#include <array>
#include <set>
#include <sstream>

#include "base/clock.h"
#include "base/files.h"
#include "base/time_text.h"
#include "tests/harness/checks.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

namespace json = boost::json;

constexpr std::int64_t kPeriodMs = 1'000;

using Slot = std::pair<std::string, std::int64_t>;  // A job and a due time.
using Reasons = std::map<Slot, std::string>;

struct Sighting {
  Slot slot;
  std::int64_t run = 0;
  std::int64_t at_ms = 0;
};

std::int64_t now_ms() { return to_ms(wall_instant(system_clock())); }
std::int64_t ms_of(const json::value& time) { return to_ms(parse_instant(time.as_string(), "UTC", {}).value()); }

std::vector<Sighting> sightings(const ServerProcess& server) {
  std::istringstream lines(read_file(server.scratch("sightings")).value_or(""));
  std::vector<Sighting> all;
  for (Sighting one; lines >> one.slot.first >> one.slot.second >> one.run >> one.at_ms;) all.push_back(one);
  return all;
}

void account(Reasons& reasons, const Slot& slot, const std::string& reason) {
  const auto [earlier, is_new] = reasons.emplace(slot, reason);
  EXPECT_TRUE(is_new) << slot.first << " at " << slot.second << " is both " << earlier->second << " and " << reason;
}

void account_for_runs(const ServerProcess& server, Reasons& reasons) {
  std::map<std::int64_t, Slot> seen;
  for (const Sighting& sighting : sightings(server)) {
    EXPECT_GE(sighting.at_ms, sighting.slot.second) << "run " << sighting.run << " was early";
    EXPECT_TRUE(seen.emplace(sighting.run, sighting.slot).second) << "run " << sighting.run << " started twice";
    account(reasons, sighting.slot, "ran");
  }
  for (const json::object& run : objects(server.cli({"runs", "--json"}))) {
    const Slot slot{string_of(run.at("job")), ms_of(run.at("due"))};
    if (run.at("status") == "missed") {
      account(reasons, slot, string_of(run.at("reason")));
      continue;
    }
    EXPECT_EQ(run.at("status"), "succeeded") << run;
    const auto sighting = seen.extract(run.at("id").as_int64());
    EXPECT_TRUE(sighting && sighting.mapped() == slot) << "no job saw " << run;
  }
  for (const auto& [run, slot] : seen) ADD_FAILURE() << "run " << run << " is not in the journal as having run";
}

void account_for_skips(const ServerProcess& server, Reasons& reasons) {
  for (const json::object& event : objects(server.cli({"audit", "--kind", "skipped", "--json"}))) {
    std::int64_t count = 0;
    for (std::int64_t due = ms_of(event.at("first")); due <= ms_of(event.at("last")); due += kPeriodMs, ++count) {
      account(reasons, {string_of(event.at("job")), due}, string_of(event.at("reason")));
    }
    EXPECT_EQ(event.at("count"), count) << event;
  }
}

}  // namespace

Witness::Witness(ServerProcess& server, int jobs) : server_(server) {
  constexpr std::array kPolicies{"skip", "once", "all"};
  const std::string shell = fmt::format("exec date \"+$RETICK_JOB $RETICK_DUE_MS $RETICK_RUN %s%3N\" >> '{}'",
                                        server.scratch("sightings").string());
  json::array definitions;
  for (int i = 0; i < jobs; ++i) {
    definitions.push_back(json::object{{"name", fmt::format("job-{}", i)},
                                       {"cron", "* * * * * ?"},
                                       {"misfire", kPolicies.at(i % kPolicies.size())},
                                       {"shell", shell}});
  }
  const json::value added = server.must("POST", "jobs", json::serialize(definitions));
  for (const json::value& job : added.as_array()) first_slots_[string_of(job.at("name"))] = ms_of(job.at("next"));
}

bool Witness::wait_for_a_round() const {
  return wait_until([this, since = now_ms()] {
    std::this_thread::sleep_for(Millis{200});  // Reading the file is not free, and the jobs need the processor.
    std::set<std::string> jobs;
    for (const Sighting& sighting : sightings(server_)) {
      if (sighting.slot.second > since) jobs.insert(sighting.slot.first);
    }
    return jobs.size() == first_slots_.size();
  });
}

std::map<std::string, int> Witness::check() {
  const std::int64_t end_ms = now_ms();
  server_.must("POST", "groups/default/pause");
  EXPECT_TRUE(wait_until([&] { return server_.must("GET", "status").at("open_runs") == 0; }));

  Reasons reasons;
  account_for_runs(server_, reasons);
  account_for_skips(server_, reasons);
  for (const auto& [job, first] : first_slots_) {
    for (std::int64_t due = first; due < end_ms; due += kPeriodMs) {
      EXPECT_TRUE(reasons.contains({job, due})) << "nothing is known of " << job << " at " << due;
    }
  }

  std::map<std::string, int> counts;
  for (const auto& [slot, reason] : reasons) {
    if (++counts[reason] > 1) continue;
    const Words why{"why", slot.first, "--at", format_instant(instant(slot.second)), "--json"};
    EXPECT_EQ(string_of(objects(server_.cli(why)).at(0).at("reason")), reason) << slot.first << " at " << slot.second;
  }
  EXPECT_TRUE(prints(server_.cli({"replay", "verify"}), "Verified "));
  return counts;
}

}  // namespace retick
