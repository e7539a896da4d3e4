#include "server/api/password_desk.h"

#include <spdlog/spdlog.h>

#include "base/time_text.h"
#include "server/api/route.h"

namespace retick::api {
namespace {

constexpr std::size_t kHashThreads = 2;
constexpr std::size_t kHashesWaitingMax = 256;
constexpr std::size_t kAttemptsWaitingMax = 2'048;
constexpr std::size_t kAttemptsOfHostMax = 512;
constexpr std::string_view kTooManyLogins = "too many logins are waiting; try again";
constexpr std::string_view kWrongPassword =
    "the user name or the password is wrong; a user imported with XXL-JOB's stock password needs a new one from an "
    "admin";

Millis steady_now() { return std::chrono::floor<Millis>(std::chrono::steady_clock::now().time_since_epoch()); }

// Wrong guesses count against one password, so a user who is given a new one can use it at once.
std::string guessed_at(const Users& users, const std::string& name) {
  const User* user = users.named(name);
  return user != nullptr ? name + user->password.hash : name;
}

}  // namespace

PasswordDesk::PasswordDesk(Loop& loop, const Users& users)
    : users_(users), workers_(loop, kHashThreads, kHashesWaitingMax) {}

Admitted<> PasswordDesk::hash(Call& call, std::string password, Hashed then) {
  RETICK_TRY(check_password("password", password));
  return call.prepare_on(workers_,
                         [password = std::move(password), then = std::move(then)](Call&) mutable -> Call::Step {
                           return [hashed = hash_password(password), then = std::move(then)](Call& same) mutable {
                             return hashed ? then(same, std::move(*hashed)) : same.refuse(503, hashed.error().message);
                           };
                         });
}

Admitted<> PasswordDesk::verify(Call& call, std::string user, std::string password, Verified then) {
  Attempt attempt{call.shared_from_this(), throttled_host(call.request.peer), std::move(user), std::move(password),
                  std::move(then)};
  if (turn_away(attempt)) return {};
  const auto of_host = by_host_.find(attempt.host);
  if (waiting_ >= kAttemptsWaitingMax || (of_host != by_host_.end() && of_host->second.size() >= kAttemptsOfHostMax)) {
    return call.refuse(503, kTooManyLogins);
  }
  enqueue(std::move(attempt));
  start_some();
  return {};
}

// Answers the call if it is throttled.
bool PasswordDesk::turn_away(const Attempt& attempt) const {
  const Millis wait = throttle_.wait(guessed_at(users_, attempt.user), attempt.host, steady_now());
  if (wait == Millis{0}) return false;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(wait);
  http::Response response =
      refusal_in(attempt.call->route.front, 429,
                 fmt::format("too many wrong passwords; try again in {}", format_duration(seconds)));
  response.headers.emplace_back("Retry-After", std::to_string(seconds.count()));
  attempt.call->responder.respond(response);
  return true;
}

void PasswordDesk::enqueue(Attempt attempt) {
  std::deque<Attempt>& of_host = by_host_[attempt.host];
  if (of_host.empty()) turns_.push_back(attempt.host);
  of_host.push_back(std::move(attempt));
  ++waiting_;
}

PasswordDesk::Attempt PasswordDesk::take_next() {
  const auto of_host = by_host_.find(turns_.front());
  turns_.pop_front();
  Attempt attempt = std::move(of_host->second.front());
  of_host->second.pop_front();
  --waiting_;
  if (of_host->second.empty()) {
    by_host_.erase(of_host);
  } else {
    turns_.push_back(attempt.host);
  }
  return attempt;
}

void PasswordDesk::start_some() {
  while (running_ < kHashThreads && waiting_ > 0) {
    Attempt attempt = take_next();
    const http::Responder responder = attempt.call->responder;
    const Front front = attempt.call->route.front;
    if (!responder.waiting() || turn_away(attempt)) continue;
    const User* user = users_.named(attempt.user);
    attempt.checked = user != nullptr ? user->password : Password();
    auto check = [attempt = std::move(attempt)]() mutable {
      attempt.is_right = matches(attempt.checked, attempt.password);
      if (attempt.is_right && attempt.checked.kind != Password::Kind::own) {
        if (Result<Password> own = hash_password(attempt.password)) attempt.rehashed = std::move(*own);
      }
      return std::move(attempt);
    };
    if (workers_.submit(std::move(check), [this](Attempt done) { finish(std::move(done)); })) {
      ++running_;
    } else {
      responder.respond(refusal_in(front, 503, kTooManyLogins));
    }
  }
}

void PasswordDesk::finish(Attempt attempt) {
  --running_;
  const User* user = users_.named(attempt.user);
  if (!attempt.is_right || user == nullptr) {
    throttle_.note_failure(guessed_at(users_, attempt.user), attempt.host, steady_now());
    // A name that is no user's may be a password in the wrong field.
    spdlog::warn("a wrong password from {} for {}", attempt.host,
                 user != nullptr ? quote(user->name) : "an unknown user");
    attempt.call->responder.respond(refusal_in(attempt.call->route.front, 403, kWrongPassword));
  } else if (user->password != attempt.checked) {
    // It was changed meanwhile, or rehashed by another login.
    attempt.rehashed.reset();
    enqueue(std::move(attempt));
  } else {
    attempt.call->run([&](Call& same) { return attempt.then(same, *user, std::move(attempt.rehashed)); });
  }
  start_some();
}

}  // namespace retick::api
