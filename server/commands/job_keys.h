// A job's public keys, which JSON, TOML and flags share: the type of each, and what setting it does to a draft.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/time.h"
#include "engine/schedule/cron.h"
#include "schemas/job_generated.h"
#include "server/commands/refusal.h"
#include "server/commands/start_up.h"

namespace retick {

// A job that names its group and parents, which need not exist yet.
struct JobDraft {
  JobSpecT spec;
  ActionT action;
  std::string group{kDefaultGroup};
  std::vector<std::string> after;
  bool paused = false;
  bool start_given = false;          // Tells a start at 1970-01-01T00:00:00Z from none.
  std::shared_ptr<const Cron> cron;  // The parsed spec.cron.
};

struct JobKey;

struct JobSetting {
  // The first resets the key to its default. Any other is the one that the key's type calls for.
  using Value = std::variant<std::monostate, bool, std::int64_t, std::string, std::vector<std::string>,
                             std::unique_ptr<HttpCallT>>;

  const JobKey* key = nullptr;
  Value value;

  bool resets() const { return value.index() == 0; }
};

struct JobKey {
  enum class Type { flag, number, text, duration, time, names, http };  // Durations and times are text too.
  enum class Family { none, schedule, action };                         // A job has at most one key of each.

  std::string_view name;
  Type type;
  // Checks the value and moves it into the draft. Times are read in the draft's zone.
  Admitted<> (*set)(JobDraft& draft, JobSetting& setting, Instant now);
  Family family = Family::none;
};

// The zone of a job that names none: this host's.
const std::string& default_zone();

// Keys point into one table, in the order in which they must be set.
Admitted<const JobKey*> job_key(std::string_view name);

}  // namespace retick
