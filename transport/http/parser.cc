#include "transport/http/parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

#include <charconv>
#include <cstdint>
#include <optional>

namespace retick::http {
namespace {

namespace beast = boost::beast;
using BeastError = beast::http::error;
using Text = beast::string_view;

constexpr std::string_view kLastChunk = "0\r\n\r\n";

// From "timeout=5, max=100".
std::optional<Millis> read_keep_alive(std::string_view header) {
  constexpr std::string_view kKey = "timeout=";
  const std::size_t at = header.find(kKey);
  std::uint32_t seconds = 0;
  if (at == std::string_view::npos ||
      std::from_chars(header.begin() + at + kKey.size(), header.end(), seconds).ec != std::errc{}) {
    return std::nullopt;
  }
  return std::chrono::seconds(seconds);
}

template <bool kIsRequest>
class BeastParser final : public Parser, private beast::http::basic_parser<kIsRequest> {
 public:
  BeastParser(std::size_t header_size_max, std::size_t body_size_max)
      : header_size_max_(header_size_max), body_size_max_(body_size_max) {
    this->header_limit(static_cast<std::uint32_t>(header_size_max));
    this->body_limit(body_size_max);
  }

  void restart(std::size_t body_size_max) override {
    Beast::operator=(BeastParser(header_size_max_, body_size_max));
    body_size_max_ = body_size_max;
    header_size_ = 0;
    message.headers.clear();
    message.body.clear();
    idle_limit.reset();
    ends_at_close = false;
  }

  std::expected<std::size_t, Refusal> put(std::string_view bytes) override {
    const bool in_header = stage() == Stage::kHeader;
    // Beast asserts when it is shown a part of the last chunk for a second time.
    if (!in_header && this->chunked() && bytes.size() < kLastChunk.size()) return 0;

    beast::error_code error;
    const std::size_t consumed = Beast::put({bytes.data(), bytes.size()}, error);
    const bool starved = error == BeastError::need_more;
    if (refusal_) return std::unexpected(*refusal_);
    if (error && !starved) return std::unexpected(explain(error));

    // Beast's own limit applies to each call, not to their sum, and not at all to chunk headers and trailers.
    if (in_header) header_size_ += consumed;
    const std::size_t unfinished = starved ? bytes.size() - consumed : 0;
    if ((in_header ? header_size_ : 0) + unfinished > header_size_max_) {
      return std::unexpected(explain(BeastError::header_limit));
    }
    if (in_header && is_folded(bytes.substr(0, consumed))) {
      return std::unexpected(Refusal{400, "a header is folded over several lines; send it on one"});
    }
    return consumed;
  }

  Stage stage() const override {
    if (this->is_done()) return Stage::kDone;
    return this->is_header_done() ? Stage::kBody : Stage::kHeader;
  }

 private:
  using Beast = beast::http::basic_parser<kIsRequest>;

  static bool is_folded(std::string_view fields) { return fields.contains("\n ") || fields.contains("\n\t"); }

  Refusal explain(beast::error_code error) const {
    if (error == BeastError::header_limit) {
      return {431, fmt::format("the headers are over the limit of {} bytes", header_size_max_)};
    }
    if (error == BeastError::body_limit) {
      return {413, fmt::format("the body is over the limit of {} bytes", body_size_max_)};
    }
    return {400, fmt::format("this is not valid HTTP/1.1: {}", error.message())};
  }

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text raw_target, int version,
                       beast::error_code& /*error*/) override {
    message.method = method;
    message.headers.reserve(8);
    target = raw_target;
    http_1_1 = version == 11;
  }

  void on_response_impl(int code, Text /*reason*/, int version, beast::error_code& /*error*/) override {
    status = code;
    http_1_1 = version == 11;
  }

  void on_field_impl(beast::http::field field, Text name, Text value, beast::error_code& /*error*/) override {
    if (this->is_header_done()) return;
    if (field == beast::http::field::transfer_encoding && !(http_1_1 && same_token(value, "chunked"))) {
      refusal_ = {400, "the only Transfer-Encoding accepted is \"chunked\", in HTTP/1.1; or send Content-Length"};
    }
    if (!kIsRequest && field == beast::http::field::keep_alive) idle_limit = read_keep_alive(value);
    if (kIsRequest || status == 101) message.headers.emplace_back(name, value);
  }

  void on_header_impl(beast::error_code& /*error*/) override {
    persistent = this->keep_alive();
    ends_at_close = this->need_eof();
  }

  std::size_t on_body_impl(Text part, beast::error_code& /*error*/) override {
    message.body.append(part.data(), part.size());
    return part.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text part, beast::error_code& error) override {
    return on_body_impl(part, error);
  }

  // No room is reserved for an announced length: memory follows the bytes that really arrive.
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/, beast::error_code& /*error*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/, beast::error_code& /*error*/) override {}
  void on_finish_impl(beast::error_code& /*error*/) override {}

  const std::size_t header_size_max_;
  std::size_t body_size_max_;
  std::size_t header_size_ = 0;
  std::optional<Refusal> refusal_;
};

}  // namespace

std::unique_ptr<Parser> Parser::make(Kind kind, std::size_t header_size_max, std::size_t body_size_max) {
  if (kind == Kind::kRequest) return std::make_unique<BeastParser<true>>(header_size_max, body_size_max);
  return std::make_unique<BeastParser<false>>(header_size_max, body_size_max);
}

}  // namespace retick::http
