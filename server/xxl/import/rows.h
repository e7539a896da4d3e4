// Reads the rows of a piece, and does all that needs no state. Any thread may call it.
// Only a malformed request is refused. A row that retick cannot take carries its own refusal.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/schedule/zone.h"
#include "server/accounts/passwords.h"
#include "server/api/json_input.h"
#include "server/commands/job_keys.h"
#include "server/xxl/import/report.h"

namespace retick::xxl_import {

// The request that begins an import. docs/xxl-job-migration.md has the keys.
struct Terms {
  std::string centre;
  std::string zone_name;
  std::shared_ptr<const Zone> zone;
  std::uint32_t last_group = 0;
  std::uint32_t last_job = 0;
  bool none_running = false;
  bool dry_run = false;
  bool overwrite = false;
  bool keep_running = false;
  bool moved = false;
};

struct GroupRow {
  Subject subject;
  std::string unreadable;
  std::string app;
  std::string title;
  bool typed = false;
  std::vector<std::string> addresses;  // Unless they are typed, only those that were registered last.
  std::string token;
};

// The part of an action that GLUE history keeps.
struct Script {
  std::int64_t row = 0;
  std::string source;
  Language language{};
  std::string remark;
  std::int64_t stamp_ms = 0;
};

struct JobRow {
  Subject subject;
  std::int64_t group = 0;
  bool running = false;
  std::int64_t next_ms = 0;  // 0 unless it is running.
  std::vector<std::uint32_t> children;
  Admitted<JobDraft> draft;     // Paused, and without its name, group and parents.
  std::vector<Script> history;  // Oldest first.
  Findings findings;            // They hold if it is carried over.
};

struct UserRow {
  Subject subject;
  bool is_admin = false;
  std::vector<std::string> permitted;
  Admitted<Password> password;
};

Admitted<Terms> read_terms(const api::json::value& value);
Admitted<std::vector<GroupRow>> read_groups(const api::json::value& list);
Admitted<std::vector<JobRow>> read_jobs(const api::json::value& list, const Terms& terms, Instant now);
// Slow. `seed` is the journal's.
Admitted<std::vector<UserRow>> read_users(const api::json::value& list, std::uint64_t seed);

// An id in a list such as child_jobid; 0 if it is not one.
std::uint32_t listed_id(std::string_view entry);

}  // namespace retick::xxl_import
