#include "executor/token_dialer.h"

#include "base/files.h"
#include "executor/run.h"
#include "transport/http/dialer.h"
#include "transport/timer.h"

namespace retick::executor {
namespace {

class TokenFileDialer final : public Dialer {
 public:
  TokenFileDialer(Loop& loop, ServerUrl server, std::filesystem::path file)
      : loop_(loop), server_(std::move(server)), file_(std::move(file)) {}

  void dial(Done done) override {
    failure_.reset();
    dialer_.reset();
    auto dialer = make_dialer();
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
  Result<std::unique_ptr<Dialer>> make_dialer() const {
    const auto contents = read_file(file_);
    RETICK_TRY(contents);
    const std::string_view token = trim_end(*contents);
    if (token.empty()) return fail("there is no token in {}", file_.string());
    return http::make_dialer(loop_, server_, token);
  }

  Loop& loop_;
  ServerUrl server_;
  std::filesystem::path file_;
  std::unique_ptr<Dialer> dialer_;
  std::optional<Timer> failure_;  // A Dialer never answers from inside dial().
};

}  // namespace

Result<std::unique_ptr<Dialer>> make_token_dialer(Loop& loop, const ExecutorOptions& options) {
  const auto server = parse_server_url(options.server);
  if (!server) return fail("server: {}", server.error().message);
  if (!options.token.empty()) return http::make_dialer(loop, *server, options.token);
  return std::make_unique<TokenFileDialer>(loop, *server, options.token_file);
}

}  // namespace retick::executor
