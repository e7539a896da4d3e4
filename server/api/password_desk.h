// Hashes and checks passwords for calls, on threads of its own.
//
// Attempts wait by host, and hosts take turns. The throttle is asked when an attempt's turn comes, so a fleet with the
// right password all gets in, while a burst of guesses is cut off after the first few. Call it on the loop thread.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "server/accounts/throttle.h"
#include "server/accounts/users.h"
#include "server/api/call.h"
#include "transport/workers.h"

namespace retick::api {

class PasswordDesk {
 public:
  using Hashed = std::move_only_function<Admitted<>(Call&, Password)>;
  // `rehashed` is the same password as our own kind, if the user's is an imported one.
  using Verified = std::move_only_function<Admitted<>(Call&, const User&, std::optional<Password> rehashed)>;

  PasswordDesk(Loop& loop, const Users& users);

  // Refuses a password that will not do, blaming the field `password`.
  Admitted<> hash(Call& call, std::string password, Hashed then);
  // Refuses unless that is the user's password. An unknown user takes as long, and gets the same answer.
  Admitted<> verify(Call& call, std::string user, std::string password, Verified then);

 private:
  struct Attempt {
    std::shared_ptr<Call> call;
    std::string host;
    std::string user;
    std::string password;
    Verified then;
    Password checked;  // What the user had when its turn came.
    bool is_right = false;
    std::optional<Password> rehashed;
  };

  bool turn_away(const Attempt& attempt) const;
  void enqueue(Attempt attempt);
  Attempt take_next();
  void start_some();
  void finish(Attempt attempt);

  const Users& users_;
  Throttle throttle_;
  std::map<std::string, std::deque<Attempt>> by_host_;
  std::deque<std::string> turns_;
  std::size_t waiting_ = 0;
  std::size_t running_ = 0;
  Workers workers_;
};

}  // namespace retick::api
