// Jobs that fire every second and write down each of their runs, to be compared with what the journal says.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tests/harness/server_process.h"

namespace retick {

class Witness {
 public:
  // Adds the jobs, which take the three misfire policies in turn.
  Witness(ServerProcess& server, int jobs);

  // Until every job has run a slot that is due after this call.
  [[nodiscard]] bool wait_for_a_round() const;

  // Stops the jobs and waits for their runs. Then checks that each slot ran once or has a recorded reason, that none
  // ran early, that the journal and the jobs know the same runs, that none failed or was lost, and that the journal
  // verifies. Returns how many slots had each reason, with "ran" for those that ran.
  std::map<std::string, int> check();

 private:
  ServerProcess& server_;
  std::map<std::string, std::int64_t> first_slots_;
};

}  // namespace retick
