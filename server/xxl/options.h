// How the server meets XXL-JOB's executors and scripts. By default only a group's own token opens anything.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "transport/tls/trust.h"

namespace retick::xxl {

// The accounts of executors that present the shared token, and of those that need none. No token or user has them.
inline constexpr std::string_view kSharedTokenAccount = "xxl:shared-token";
inline constexpr std::string_view kNoTokenAccount = "xxl:no-token";

struct Options {
  std::string token;      // The one that a fleet shares; empty is none.
  bool no_token = false;  // Executors are let in whatever they present.
  std::string path;       // A context path besides none and /xxl-job-admin, as in "/a/b"; empty is none.
  Millis timeout{3'000};  // For connecting to an executor, and again for its reply.
  Millis expiry{90'000};  // How long an executor may be silent before its runs are lost.
  tls::Trust trust;
};

// A request's path without its context path, and without the empty segments that repeated slashes make.
std::vector<std::string> strip_context_path(std::span<const std::string> path, const Options& options);

}  // namespace retick::xxl
