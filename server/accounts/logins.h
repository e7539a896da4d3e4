// The cookies of users who have logged in. Only their hashes are stored, as side records.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "journal/log.h"

namespace retick {

class Admission;

class Logins {
 public:
  // XXL-JOB's client libraries log in once and never again, each instance by itself and often as the same user.
  static constexpr std::chrono::days kLifetime{400};
  static constexpr std::size_t kPerUserMax = 1'000;

  static Result<Logins> open(std::span<const SideRecord> records);

  // Returns the cookie's value. Ends the user's least recently used login if there are too many.
  std::string begin(Admission& admission, std::uint32_t user);
  void end(Admission& admission, std::string_view cookie);
  void end_all(Admission& admission, std::uint32_t user);

  std::optional<std::uint32_t> user_of(std::string_view cookie, Instant now) const;
  std::size_t count(std::uint32_t user) const;

 private:
  struct Login {
    std::uint32_t user = 0;
    Instant began;
    mutable Instant used;  // Since this process started.
  };

  void add(const std::string& hash, Login login);
  void erase(Admission& admission, const std::string& hash);

  std::map<std::string, Login, std::less<>> by_hash_;
  std::map<std::uint32_t, std::deque<std::string>> by_user_;
};

}  // namespace retick
