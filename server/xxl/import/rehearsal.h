// A private copy of the engine on which a dry run issues the real commands. Its time stands still, it has no disk,
// and its orders go nowhere. Any one thread at a time may use it; making or freeing one is too slow for the loop.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/accounts/tokens.h"
#include "server/core/scheduler.h"

namespace retick::xxl_import {

// The tokens of XXL-JOB groups.
using GroupSecrets = std::vector<std::pair<GroupId, std::string>>;

class Rehearsal final : Clock, Log {
 public:
  Rehearsal(const StateCut& cut, const GroupSecrets& secrets);

  Scheduler& scheduler() { return scheduler_; }
  Tokens& tokens() { return tokens_; }
  // Frees the events of what was submitted.
  void discard_events();

 private:
  Micros wall() const override { return wall_; }
  Micros steady() const override { return Micros{0}; }
  void append(std::uint64_t /*epoch*/, Seq /*expected_seq*/, Commit /*commit*/, Done done) override {
    done_ = std::move(done);
  }

  Micros wall_;
  Done done_;
  Scheduler scheduler_;
  Tokens tokens_;
};

}  // namespace retick::xxl_import
