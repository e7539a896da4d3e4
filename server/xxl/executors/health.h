// Whether one executor can be reached. Its heartbeats keep it listed; only its answers make it usable.
#pragma once

#include <optional>
#include <string_view>

#include "server/xxl/executors/line.h"

namespace retick::xxl {

// Of a reply to /beat, which old executors lack.
inline bool passes_probe(const Reply& reply) {
  return reply.kind == Reply::Kind::ok || reply.kind == Reply::Kind::no_such_path;
}

class Health {
 public:
  Health(Fleet& fleet, ExecutorId executor, Line& line) : fleet_(fleet), executor_(executor), line_(line) {}

  bool in_use() const;
  // Sends a /beat, unless one is on its way or the executor has left.
  void probe();
  // Takes it out of use until it passes a probe. True if it was in use.
  bool fail(std::string_view cause);
  // Takes it out of use until it registers again, if its account has lost its secret.
  void check_account();
  // The same whatever the account's secret.
  void drop();
  void keep_alive();

 private:
  void pass();

  Fleet& fleet_;
  const ExecutorId executor_;
  Line& line_;

  bool probing_ = false;
  Micros next_probe_{};
  Micros failing_since_{};
  std::optional<Micros> last_failure_;
  std::optional<Micros> last_recorded_;
};

}  // namespace retick::xxl
