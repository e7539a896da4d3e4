#include "executor/session/uplink.h"

#include <algorithm>

#include "base/utf8.h"
#include "schemas/flat.h"

namespace retick::executor {
namespace {

constexpr Millis kRedialDelayMin{25};
constexpr Millis kRedialDelayMax{500};
constexpr Millis kWelcomeTimeout{30'000};
constexpr Millis kDefaultHeartbeat{1000};
constexpr int kSilentHeartbeatsMax = 4;
constexpr std::size_t kBacklogMax = std::size_t{8} << 20U;

}  // namespace

void Uplink::turn(Micros now) {
  if (connected() && now >= heard_at_ + silence_max()) retry("the server has gone silent");
  if (state_ != State::kWaiting || now < dial_at_) return;
  state_ = State::kDialing;
  dial_at_ = now;
  dialer_.dial([this](Dialer::Outcome outcome) { on_dialed(std::move(outcome)); });
}

Micros Uplink::wake_at() const {
  if (state_ == State::kWaiting) return dial_at_;
  if (!connected()) return kNoWake;
  return std::min(heard_at_ + silence_max(), writable() ? sent_at_ + heartbeat_ : kNoWake);
}

Micros Uplink::silence_max() const { return welcomed() ? heartbeat_ * kSilentHeartbeatsMax : kWelcomeTimeout; }

bool Uplink::writable() const { return welcomed() && link_->backlog() < kBacklogMax; }

void Uplink::send(ByteView frame) {
  sent_at_ = clock_.steady();
  link_->send(frame);
}

void Uplink::on_dialed(Dialer::Outcome outcome) {
  if (!outcome) {
    const DialError& error = outcome.error();
    if (error.status != 401 && error.status != 403) return retry(error.message);
    std::string reason = with_detail("the server refused the token", error.message);
    // Once it has worked, a refusal is more likely a token being replaced than a mistake.
    return admitted_ ? retry(reason) : give_up(std::move(reason));
  }
  admitted_ = true;
  state_ = State::kGreeting;
  heard_at_ = clock_.steady();
  link_ = std::move(*outcome);
  link_->start(*this);
  send(listener_.make_hello().view());
}

void Uplink::on_frame(ByteView frame) {
  heard_at_ = clock_.steady();
  const auto* message = verified_root<wire::Downstream>(frame);
  if (message == nullptr) return retry("the server sent a malformed frame");
  if (const wire::Refusal* refusal = message->refusal()) {
    std::string reason = with_detail("the server refused this executor", printable(view(refusal->message())));
    return refusal->retry() ? retry(reason) : give_up(std::move(reason));
  }
  if (const auto received = receive(*message); !received) retry(received.error().message);
}

Result<> Uplink::receive(const wire::Downstream& frame) {
  if (const wire::Welcome* welcome = frame.welcome()) {
    if (welcomed()) return fail("the server sent a second welcome");
    RETICK_TRY(listener_.on_welcome(*welcome));
    state_ = State::kWelcomed;
    heartbeat_ = welcome->heartbeat_ms() > 0 ? Millis{welcome->heartbeat_ms()} : kDefaultHeartbeat;
    complaint_.clear();
  }
  if (frame.orders() == nullptr) return {};
  if (welcomed()) return listener_.on_orders(*frame.orders());
  if (tables(frame.orders()->dispatches()).size() > 0) return fail("the server sent a dispatch before its welcome");
  return {};
}

void Uplink::on_closed(std::string_view reason) { retry(with_detail("lost the server", reason)); }

void Uplink::hang_up() {
  link_.reset();
  listener_.on_disconnected();
}

void Uplink::retry(const std::string& reason) {
  if (complaint_ != reason) log_.warn("{}; trying again", reason);
  complaint_ = reason;
  // A server that welcomes and hangs up at once must not be dialled in a tight loop.
  if (welcomed() && clock_.steady() >= dial_at_ + kRedialDelayMax) redial_delay_ = Millis{0};
  dial_at_ += redial_delay_;
  redial_delay_ = std::clamp(redial_delay_ * 2, kRedialDelayMin, kRedialDelayMax);
  state_ = State::kWaiting;
  hang_up();
}

void Uplink::give_up(std::string reason) {
  failure_ = Error{std::move(reason)};
  state_ = State::kFailed;
  hang_up();
}

}  // namespace retick::executor
