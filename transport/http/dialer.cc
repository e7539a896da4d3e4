#include "transport/http/dialer.h"

#include <optional>
#include <utility>

#include "base/clock.h"
#include "base/utf8.h"
#include "transport/executor_endpoint.h"
#include "transport/http/parser.h"
#include "transport/http/wire.h"
#include "transport/tcp.h"
#include "transport/tcp_link.h"
#include "transport/timer.h"

namespace retick::http {
namespace {

constexpr std::size_t kAnswerSizeMax = std::size_t{64} << 10U;
constexpr std::size_t kDetailSizeMax = 1000;

class UpgradeDialer final : public Dialer, private Stream::Handler {
 public:
  UpgradeDialer(Loop& loop, const ServerUrl& server, std::string_view token, Millis timeout)
      : loop_(loop),
        server_(server),
        request_(fmt::format("GET {}{} HTTP/1.1\r\nHost: {}\r\nAuthorization: Bearer {}\r\n"
                             "Connection: Upgrade\r\nUpgrade: {}\r\n\r\n",
                             server.path_prefix, kExecutorPath, server.address.text(), token, kExecutorProtocol)),
        timeout_(timeout),
        timer_(loop, [this] { give_up(fmt::format("no answer within {} ms", timeout_.count())); }) {}

  void dial(Done done) override {
    reset();
    done_ = std::move(done);
    deadline_ = system_clock().steady() + timeout_;
    dial_.emplace(loop_, server_.address, timeout_, [this](Result<Stream> stream) { ask(std::move(stream)); });
  }

 private:
  void ask(Result<Stream> stream) {
    if (!stream) return finish(std::unexpected(DialError{.message = stream.error().message}));
    timer_.arm(std::chrono::ceil<Millis>(deadline_ - system_clock().steady()));
    parser_ = Parser::make(Parser::Kind::kResponse, kAnswerSizeMax, kAnswerSizeMax);
    stream_ = std::move(*stream);
    stream_.attach(*this);
    stream_.send(as_bytes(request_));
  }

  std::size_t on_bytes(ByteView bytes) override {
    const auto consumed = parser_->put(as_chars(bytes));
    if (!consumed) {
      give_up(consumed.error().detail);
    } else if (parser_->stage() == Parser::Stage::kDone) {
      conclude();
    }
    return consumed.value_or(0);
  }

  void conclude() {
    if (parser_->status == 101 && parser_->message.asks_upgrade(kExecutorProtocol)) {
      return finish(make_link(std::move(stream_)));
    }
    give_up(fmt::format("the answer was not a switch to {}", kExecutorProtocol));
  }

  void on_eof() override { give_up("the connection was closed before a full answer"); }
  void on_drained() override {}
  void on_closed(std::string_view reason) override { give_up(reason); }

  // Reports what the server said, even if it was cut short, and otherwise `cause`.
  void give_up(std::string_view cause) {
    DialError error{.status = parser_->status};
    if (const auto detail = problem_detail(parser_->message.body)) {
      error.message = printable(cut_utf8(*detail, kDetailSizeMax));
    } else if (error.status >= 300) {
      error.message = fmt::format("{} answered {} {}", server_.text(), error.status, reason_phrase(error.status));
    } else {
      error.message = fmt::format("cannot connect to {}: {}", server_.text(), cause);
    }
    finish(std::unexpected(std::move(error)));
  }

  void finish(Outcome outcome) {
    reset();
    std::exchange(done_, nullptr)(std::move(outcome));
  }

  void reset() {
    dial_.reset();
    stream_ = Stream();
    parser_.reset();
    timer_.disarm();
  }

  Loop& loop_;
  const ServerUrl server_;
  const std::string request_;
  const Millis timeout_;
  Timer timer_;
  Done done_;
  Micros deadline_{};
  std::optional<Dial> dial_;
  Stream stream_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace

Result<std::unique_ptr<Dialer>> make_dialer(Loop& loop, const ServerUrl& server, std::string_view token,
                                            Millis timeout) {
  if (!is_visible_ascii(token)) {
    return fail("the token holds a space, a line break or a character outside ASCII; copy it again without them");
  }
  return std::make_unique<UpgradeDialer>(loop, server, token, timeout);
}

}  // namespace retick::http
