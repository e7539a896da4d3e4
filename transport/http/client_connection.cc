#include "transport/http/client_connection.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"

namespace retick::http {
namespace {

constexpr std::size_t kReplyHeaderSizeMax = std::size_t{64} << 10U;
constexpr int kInterimRepliesMax = 16;
constexpr int kExtraTurnsMax = 1000;  // For reading a reply that was there at its deadline.
// Requests closer than this do not pay for a look into the socket. One that follows straight on a reply has just had
// a read, so it pays only if the loop may have stalled.
constexpr Millis kBackToBack{2};
constexpr Millis kBackToBackOnReply{20};
constexpr Millis kNextTurn{1};         // A wait that lets the loop read what is in the socket.
constexpr Millis kLongProbation{250};  // For a server that has closed after one reply.

}  // namespace

ClientConnection::ClientConnection(Origin& origin, Events& events, Micros now)
    : origin_(origin),
      events_(events),
      dialled_at_(now),
      parser_(Parser::make(Parser::Kind::kResponse, kReplyHeaderSizeMax, 0)),
      timer_(origin.loop, [this] { on_alarm(); }) {
  dial_.emplace(
      origin.loop, origin.url.address, origin.limits.connect_timeout,
      [this](Result<Stream> stream) { on_dialled(std::move(stream)); }, origin.tls);
}

void ClientConnection::on_dialled(Result<Stream> stream) {
  if (!stream) return events_.on_lost(*this, NoAnswer::Kind::kCut, std::move(stream.error().message));
  dial_.reset();
  stream_ = std::move(*stream);
  stream_.attach(*this);
  const Micros now = system_clock().steady();
  expiry_ = now + origin_.limits.connect_timeout;
  end_rest(now);
}

bool ClientConnection::ready(Micros now) {
  if (phase_ != Phase::kFree) return false;
  if (now - used_at_ < (replied_turn_ == origin_.loop.turn() ? kBackToBackOnReply : kBackToBack)) return true;
  if (now < expiry_ && !stream_.readable()) return true;
  // What waits is a close, stray bytes or a harmless TLS message. Reading it will tell.
  rest(now + kNextTurn);
  return false;
}

void ClientConnection::send(std::string_view head, const Post& post, Micros now) {
  phase_ = Phase::kBusy;
  request_ = post.id;
  reply_size_max_ = post.reply_size_max;
  interim_replies_ = extra_turns_ = 0;
  parser_->restart(reply_size_max_);
  used_at_ = now;
  expiry_ = now + post.timeout;
  set_alarm(expiry_);
  stream_.send(as_bytes(head), as_bytes(post.body));
}

std::size_t ClientConnection::on_bytes(ByteView bytes) {
  if (!busy()) {
    lose(NoAnswer::Kind::kMalformed, "it spoke before it was asked, as no HTTP server does");
    return 0;
  }
  const auto consumed = parser_->put(as_chars(bytes));
  if (!consumed) {
    lose(consumed.error().status == 413 ? NoAnswer::Kind::kTooLarge : NoAnswer::Kind::kMalformed,
         "its reply was refused: " + consumed.error().detail);
  } else if (parser_->stage() == Parser::Stage::kDone) {
    parser_->status < 200 ? skip_interim_reply() : finish_reply(*consumed == bytes.size());
  }
  return consumed.value_or(0);
}

void ClientConnection::skip_interim_reply() {
  if (parser_->status == 101 || ++interim_replies_ > kInterimRepliesMax) {
    return lose(NoAnswer::Kind::kMalformed, fmt::format("it answered {} instead of a final status", parser_->status));
  }
  parser_->restart(reply_size_max_);
}

// `intact` is false if anything came after the reply.
void ClientConnection::finish_reply(bool intact) {
  // Half of what the server allows leaves room for the way there and back.
  const Millis idle = std::min(origin_.limits.idle_timeout, parser_->idle_limit.value_or(Millis::max()) / 2);
  // A backlog is the rest of a request that was answered early.
  const bool reusable = intact && parser_->persistent && idle > Millis{0} && !stream_.ended() && stream_.backlog() == 0;
  replied_turn_ = origin_.loop.turn();
  if (++replies_ > 1) origin_.probation = Millis{0};
  if (reusable) {
    phase_ = Phase::kFree;
    expiry_ = used_at_ + idle;
    set_alarm(expiry_);
    if (origin_.probation > Millis{0}) rest(system_clock().steady() + origin_.probation);
  }
  events_.on_reply(*this, parser_->status, parser_->message.body, reusable);
}

void ClientConnection::on_eof() {
  if (busy() && parser_->ends_at_close) return finish_reply(/*intact=*/false);
  on_closed("it closed the connection");
}

void ClientConnection::on_closed(std::string_view reason) {
  if (replies_ == 1) origin_.probation = kLongProbation;
  lose(NoAnswer::Kind::kCut, reason);
}

void ClientConnection::rest(Micros until) {
  phase_ = Phase::kResting;
  rest_until_ = until;
  set_alarm(until);
}

void ClientConnection::end_rest(Micros now) {
  if (stream_.readable()) return rest(now + kNextTurn);
  if (!std::exchange(opened_, true)) {
    used_at_ = now;
    expiry_ = now + origin_.limits.idle_timeout;
  }
  phase_ = Phase::kFree;
  set_alarm(expiry_);
  events_.on_free();
}

// The timer is only ever set earlier, and may fire for nothing. So a stream of requests never touches it.
void ClientConnection::set_alarm(Micros time) {
  if (time >= alarm_) return;
  alarm_ = time;
  timer_.arm(std::chrono::ceil<Millis>(time - system_clock().steady()));
}

void ClientConnection::on_alarm() {
  alarm_ = Micros::max();
  const Micros now = system_clock().steady();
  if (now < expiry_) {
    if (phase_ != Phase::kResting) return set_alarm(expiry_);
    return now < rest_until_ ? set_alarm(std::min(rest_until_, expiry_)) : end_rest(now);
  }
  if (!busy()) return lose(NoAnswer::Kind::kTimedOut, "the connection did not come to rest");
  // Timers run before sockets are read, so after a stall of our own the reply may be waiting.
  if (stream_.readable() && ++extra_turns_ <= kExtraTurnsMax) return set_alarm(now + kNextTurn);
  lose(NoAnswer::Kind::kTimedOut,
       fmt::format("it timed out after {} ms", std::chrono::floor<Millis>(expiry_ - used_at_).count()));
}

void ClientConnection::lose(NoAnswer::Kind kind, std::string_view cause) {
  const std::string_view what = opened_ ? "no answer from" : "cannot connect to";
  events_.on_lost(*this, kind, fmt::format("{} {}: {}", what, origin_.url.address.text(), cause));
}

}  // namespace retick::http
