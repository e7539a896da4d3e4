// How the last real import went, which a release and the admin endpoints go by. It is kept in side records.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "server/commands/admission.h"

namespace retick {
class Journal;
}

namespace retick::xxl_import {

class Standing {
 public:
  enum class Verdict : std::uint8_t { sound, unfinished, wrong_zone };

  // It reads the disk, so make it only as the server starts.
  explicit Standing(const Journal& journal);

  Verdict verdict() const { return verdict_; }
  // The old centre's; empty if nothing was imported.
  const std::string& zone() const { return zone_; }
  // Whether the job lacks its latest change in the old centre, which was refused or is in conflict.
  bool is_stale(JobId job) const { return stale_.contains(job); }

  void begin(Scheduler& scheduler, std::string zone);
  void end(Scheduler& scheduler, Verdict verdict, const std::set<JobId>& stale);

 private:
  void set_verdict(Scheduler& scheduler, Verdict verdict);

  Verdict verdict_ = Verdict::sound;
  std::string zone_;
  std::set<JobId> stale_;
};

}  // namespace retick::xxl_import
