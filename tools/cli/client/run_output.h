// Prints a run's output, and waits for runs.
#pragma once

#include <cstdint>
#include <string>

#include "tools/cli/client/client.h"

namespace retick::cli {

bool has_ended(const Object& run);

// A GET that waits a minute for a server that is restarting.
Outcome<Object> get_patiently(Client& client, const std::string& path);

struct OutputRequest {
  std::uint64_t run = 0;
  bool follow = false;  // Until the run ends. Otherwise what there is now.
  bool json = false;    // One {"run", "offset", "text"} a piece.
};

// False if the output, or the rest of it, cannot be had because the executor is gone. Anything short of the whole
// output is noted on standard error.
Outcome<bool> print_output(Client& client, const OutputRequest& request);

}  // namespace retick::cli
