#include "transport/tcp_link.h"

#include <boost/endian/conversion.hpp>

#include <array>
#include <utility>

#include "base/result.h"

namespace retick {
namespace {

constexpr std::size_t kPrefixSize = 8;

class TcpLink final : public Link, private Stream::Handler {
 public:
  TcpLink(Stream stream, Millis close_timeout)
      : stream_(std::move(stream)), peer_(stream_.peer()), close_timeout_(close_timeout) {
    stream_.detach();
  }

  void start(Link::Handler& handler) override {
    RETICK_CHECK(handler_ == nullptr);
    handler_ = &handler;
    stream_.attach(*this);
  }

  void send(ByteView frame) override {
    RETICK_CHECK(frame.size() <= kFrameSizeMax);
    std::array<std::uint8_t, kPrefixSize> prefix{};
    boost::endian::store_little_u64(prefix.data(), frame.size());
    if (stream_) stream_.send(prefix, frame);
  }

  std::size_t backlog() const override { return stream_ ? stream_.backlog() : 0; }

  void pause_reading() override {
    if (stream_) stream_.pause_reading();
  }

  void resume_reading() override {
    if (stream_) stream_.resume_reading();
  }

  void close() override {
    if (stream_) stream_.close(close_timeout_);
  }

  const std::string& peer() const override { return peer_; }

 private:
  // Takes one frame a call, because the Handler may destroy this Link.
  std::size_t on_bytes(ByteView bytes) override {
    if (bytes.size() < kPrefixSize) return 0;
    const std::uint64_t size = boost::endian::load_little_u64(bytes.data());
    if (size > kFrameSizeMax) {
      on_closed(fmt::format("the peer announced a frame of {} bytes, and the limit is {}", size, kFrameSizeMax));
      return 0;
    }
    if (bytes.size() - kPrefixSize < size) return 0;
    const ByteView frame = bytes.subspan(kPrefixSize, size);
    const bool aligned = reinterpret_cast<std::uintptr_t>(frame.data()) % 8 == 0;
    handler_->on_frame(aligned ? frame : Bytes(frame).view());
    return kPrefixSize + size;
  }

  void on_eof() override { on_closed("the peer closed the connection"); }

  void on_drained() override { handler_->on_drained(); }

  void on_closed(std::string_view reason) override {
    stream_ = Stream();
    handler_->on_closed(reason);
  }

  Stream stream_;  // Empty once closed.
  const std::string peer_;
  const Millis close_timeout_;
  Link::Handler* handler_ = nullptr;
};

}  // namespace

std::unique_ptr<Link> make_link(Stream stream, Millis close_timeout) {
  return std::make_unique<TcpLink>(std::move(stream), close_timeout);
}

}  // namespace retick
