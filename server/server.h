// Wires journal, engine, executor sessions and API to one loop.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/result.h"
#include "base/time.h"
#include "server/storage/budget.h"
#include "server/xxl/options.h"

namespace retick {

struct ServerOptions {
  std::filesystem::path data;
  std::string listen = "127.0.0.1:8080";
  Millis executor_wait{60'000};
  Millis executor_expiry{30'000};
  std::uint32_t fast_pool = 65'536;
  std::uint32_t slow_pool = 4'096;
  // The least that the journal grows between snapshots.
  std::uint64_t snapshot_bytes = 32 << 20;
  Retention retention;
  xxl::Options xxl;
  // Called once, with the server's URL, when it is ready and its token files exist.
  std::function<void(const std::string& url)> on_ready;
};

// Serves until SIGTERM or SIGINT.
Result<> serve(const ServerOptions& options);

}  // namespace retick
