// Logs refused requests, since executors hardly do. Those that keep coming are counted by sender and endpoint.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace retick::xxl {

class RefusalLog {
 public:
  void add(std::string_view host, std::string_view endpoint, std::string_view cause, Micros now);
  // Logs the counts that are due.
  void flush(Micros now);

 private:
  struct Tally {
    Micros logged{};
    std::uint64_t since_then = 0;
    std::string cause;  // The last.
  };

  std::map<std::pair<std::string, std::string>, Tally> tallies_;
};

}  // namespace retick::xxl
