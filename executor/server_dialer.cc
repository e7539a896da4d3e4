#include "executor/server_dialer.h"

#include "base/files.h"
#include "executor/run.h"
#include "transport/http/dialer.h"
#include "transport/timer.h"

namespace retick::executor {
namespace {

Result<ServerUrl> find_server(const ExecutorOptions& options) {
  const auto text = options.server.empty() ? read_file(options.server_file) : options.server;
  if (!text) return fail("waiting for a server to start: {}", text.error().message);
  auto server = parse_server_url(trim_end(*text));
  if (server) return server;
  return fail("{}: {}", options.server.empty() ? options.server_file.string() : "server", server.error().message);
}

Result<std::string> find_token(const ExecutorOptions& options) {
  if (!options.token.empty()) return options.token;
  RETICK_LET(contents, read_file(options.token_file));
  const std::string_view token = trim_end(contents);
  if (token.empty()) return fail("there is no token in {}", options.token_file.string());
  return std::string(token);
}

Result<std::unique_ptr<Dialer>> make_present_dialer(Loop& loop, const ExecutorOptions& options) {
  RETICK_LET(server, find_server(options));
  RETICK_LET(token, find_token(options));
  return http::make_dialer(loop, server, token);
}

class RereadingDialer final : public Dialer {
 public:
  RereadingDialer(Loop& loop, ExecutorOptions options) : loop_(loop), options_(std::move(options)) {}

  void dial(Done done) override {
    failure_.reset();
    dialer_.reset();
    auto dialer = make_present_dialer(loop_, options_);
    if (dialer) {
      dialer_ = std::move(*dialer);
      return dialer_->dial(std::move(done));
    }
    failure_.emplace(loop_, [done = std::move(done), message = dialer.error().message]() mutable {
      done(std::unexpected(DialError{.message = message}));
    });
    failure_->arm(Millis{0});
  }

 private:
  Loop& loop_;
  const ExecutorOptions options_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<Timer> failure_;  // A Dialer never answers from inside dial().
};

}  // namespace

Result<std::unique_ptr<Dialer>> make_server_dialer(Loop& loop, const ExecutorOptions& options) {
  if (!options.server.empty()) {
    if (!options.token.empty()) return make_present_dialer(loop, options);
    RETICK_TRY(find_server(options));  // Unlike a file, it will not mend by waiting.
  }
  return std::make_unique<RereadingDialer>(loop, options);
}

}  // namespace retick::executor
