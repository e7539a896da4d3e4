// Slows down whoever guesses passwords, in a fixed amount of memory. Only wrong passwords count.
//
// A user who is being guessed at can still log in from any host that has not itself sent a wrong password for them, so
// no guesser can lock them out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace retick {

// The host of a "host:port". For IPv6 it is the /64 network, all of which one machine may have.
std::string throttled_host(std::string_view peer);

class Throttle {
 public:
  // How long until that host may try a password for that user; zero if it may now. `now` is of a steady clock.
  Millis wait(std::string_view user, std::string_view host, Millis now) const;
  void note_failure(std::string_view user, std::string_view host, Millis now);

 private:
  // Forgives one failure each `interval`, and lets `burst` of them pile up. Keys share its cells by a keyed hash, so
  // there is nothing to evict, and nobody can aim at another's cell.
  class Ledger {
   public:
    Ledger(int burst, Millis interval) : allowance_((burst - 1) * interval), interval_(interval) {}

    Millis wait(std::string_view key, Millis now) const { return std::max(debt(key, now) - allowance_, Millis{0}); }
    void charge(std::string_view key, Millis now);

   private:
    Millis debt(std::string_view key, Millis now) const;

    Millis allowance_;
    Millis interval_;
    std::vector<Millis> forgiven_at_ = std::vector<Millis>(std::size_t{1} << 16U);
  };

  Ledger pairs_{5, std::chrono::minutes{1}};
  Ledger hosts_{50, std::chrono::seconds{5}};
  Ledger users_{20, std::chrono::seconds{30}};
  Ledger suspects_{1, std::chrono::minutes{15}};  // Pairs that failed while the user was over their limit.
};

}  // namespace retick
