// The parts that the sentences of `why` are made of. All are on one line, whatever the names in them.
#pragma once

#include <functional>
#include <string>

#include "base/utf8.h"
#include "history/why/fate.h"

namespace retick::history {

struct Phrases {
  Catalog& catalog;
  const std::function<std::string(Instant)>& time;

  std::string name(auto id, Seq seq) const { return printable(catalog.names_at(seq).of(id)); }
  std::string names(std::span<const JobId> jobs, Seq seq) const;

  // "by alice at 2027-01-05T02:00:00Z"
  std::string by_whom(const Kept& command) const;
  // "at 2027-01-05T02:00:00Z", or for a stand-in what is known of that.
  std::string when(const Kept& event) const;
  // "cron 0 2 * * *", "every 5m"
  std::string schedule(const JobSpec& spec) const;

  // Clauses, to follow "because".
  std::string obstacle(const Fate& fate) const;
  std::string outage(const Outage& outage) const;
  std::string hold(const Hold& hold, const Setting& setting) const;

  // What its runs did, to follow the job's name: "ran on a, 3ms late, and succeeded after 2s (run 7)".
  std::string course(const TriggerStory& trigger) const;

 private:
  std::string absent_executors(const Fate& fate) const;
  std::string departure(const Kept& kept, GroupId group) const;
};

// Whether it was sent, or may have been, and nothing says how it ended.
bool is_in_doubt(const RunStory& run);
// Whether the job is paused because it was imported.
bool is_import(const Hold& hold);

// The run that decided the trigger's outcome, or that it is waiting for.
const RunStory& telling_run(const TriggerStory& trigger);

}  // namespace retick::history
