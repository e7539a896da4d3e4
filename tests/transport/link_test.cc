#include <unistd.h>

#include "tests/support/memory_link.h"
#include "tests/transport/raw_socket.h"
#include "tests/transport/recorder.h"
#include "transport/tcp.h"
#include "transport/tcp_link.h"

namespace retick {
namespace {

class LinkTest : public testing::Test {
 protected:
  // Replaces link_ with a new one, and returns its other end.
  RawSocket connect() {
    link_.reset();
    seen_ = {};
    RawSocket peer(loop_, listener_.address());
    EXPECT_TRUE(run_until(loop_, [&] { return link_ != nullptr; }));
    link_->start(seen_);
    return peer;
  }

  // Sends until the kernel's buffers are full and some is left over. Returns what the peer should get.
  std::string build_backlog() {
    const std::string frame = pattern(kMiB + 1);
    std::string wire;
    while (link_->backlog() < 2 * kMiB && wire.size() < 64 * kMiB) {
      link_->send(as_bytes(frame));
      wire += framed(frame);
    }
    EXPECT_GE(link_->backlog(), 2 * kMiB);
    return wire;
  }

  bool await_frames(std::size_t count) {
    return run_until(loop_, [&] { return seen_.frames.size() >= count; });
  }
  std::string await_close() {
    return run_until(loop_, [&] { return seen_.closed.has_value(); }) ? *seen_.closed : "";
  }

  Loop loop_;
  Recorder seen_;
  Millis close_timeout_{60'000};
  std::unique_ptr<Link> link_;
  Listener listener_ = Listener::open(loop_, kAnyPort, [this](Stream stream) {
                         link_ = make_link(std::move(stream), close_timeout_);
                       }).value();

  const Texts frames_{"aligned!", "", "odd", pattern(41), "x"};
  const std::string wire_ = [this] {
    std::string wire;
    for (const std::string& frame : frames_) wire += framed(frame);
    return wire;
  }();
};

TEST_F(LinkTest, SendsWithoutWaitingForATurn) {
  RawSocket peer = connect();
  for (const std::string& frame : frames_) link_->send(as_bytes(frame));
  EXPECT_EQ(link_->backlog(), 0);
  link_.reset();
  EXPECT_EQ(peer.receive_to_end(), wire_);
}

TEST_F(LinkTest, ReadsFramesSplitAtEveryByte) {
  RawSocket peer = connect();
  for (std::size_t split = 0; split <= wire_.size(); ++split) {
    peer.send(wire_.substr(0, split));
    peer.send(wire_.substr(split));
    ASSERT_TRUE(await_frames(frames_.size()));
    ASSERT_EQ(std::exchange(seen_.frames, {}), frames_) << split;
  }
  for (const char byte : wire_) peer.send({&byte, 1});
  ASSERT_TRUE(await_frames(frames_.size()));
  EXPECT_EQ(seen_.frames, frames_);
}

TEST_F(LinkTest, APeerThatLeavesAtAnyByteYieldsOnlyWholeFrames) {
  for (std::size_t end = 0; end <= wire_.size(); ++end) {
    RawSocket peer = connect();
    peer.send(wire_.substr(0, end));
    end % 2 == 0 ? peer.close() : peer.reset();
    ASSERT_EQ(await_close(), end % 2 == 0 ? "the peer closed the connection" : "connection reset by peer");
    Texts whole;
    std::size_t size = 0;
    for (const std::string& frame : frames_) {
      size += framed(frame).size();
      if (size <= end) whole.push_back(frame);
    }
    ASSERT_EQ(seen_.frames, whole) << end;
  }
}

TEST_F(LinkTest, CarriesTheLargestFrameBothWays) {
  RawSocket peer = connect();
  const std::string largest = pattern(kFrameSizeMax);
  peer.send(framed(largest));
  ASSERT_TRUE(await_frames(1));
  EXPECT_TRUE(seen_.frames[0] == largest);
  link_->send(as_bytes(largest));
  EXPECT_TRUE(peer.receive(8 + largest.size()) == framed(largest));
}

TEST_F(LinkTest, RefusesALargerFrameFromItsPrefix) {
  for (const std::uint64_t size : {std::uint64_t{kFrameSizeMax + 1}, ~std::uint64_t{0}}) {
    RawSocket peer = connect();
    peer.send(prefix(size));
    EXPECT_TRUE(await_close().ends_with("the limit is 33554432"));
    EXPECT_EQ(peer.receive_to_end(), "");
  }
}

TEST_F(LinkTest, ManyLinksThatAnnounceLargeFramesCostLittleMemory) {
  const auto address_space = [] { return std::stoull(read_file("/proc/self/statm").value()) * getpagesize(); };
  std::vector<std::pair<RawSocket, std::unique_ptr<Link>>> pairs;
  const std::size_t before = address_space();
  while (pairs.size() < 200) {
    RawSocket peer = connect();
    peer.send(prefix(kFrameSizeMax) + "start");
    pairs.emplace_back(std::move(peer), std::move(link_));
  }
  EXPECT_LT(address_space(), before + kFrameSizeMax);
}

TEST_F(LinkTest, ReadsABoundedAmountInOneTurn) {
  RawSocket peer = connect();
  const std::string frame = framed(pattern(1016));
  link_->pause_reading();
  std::string burst;
  while (burst.size() < kMiB) burst += frame;
  const std::size_t sent = peer.flood(burst, 64 * kMiB) / frame.size();
  link_->resume_reading();
  std::size_t counted = 0;
  EXPECT_TRUE(run_until(loop_, [&] {
    EXPECT_LE(seen_.frames.size() - std::exchange(counted, seen_.frames.size()),
              Stream::kReadSizeMax / frame.size() + 1);
    return counted == sent;
  }));
  EXPECT_GT(sent * frame.size(), 2 * Stream::kReadSizeMax);
  EXPECT_LT(sent * frame.size(), 64 * kMiB) << "pausing did not hold the sender back";
}

TEST_F(LinkTest, PausingHoldsBackFramesAlreadyReadAndTheClose) {
  RawSocket peer = connect();
  seen_.after_call = [&] { link_->pause_reading(); };
  peer.send(wire_);
  peer.close();
  for (std::size_t count = 1; count <= frames_.size(); ++count) {
    ASSERT_TRUE(await_frames(count));
    turn(loop_, 4);
    link_->resume_reading();
    ASSERT_EQ(seen_.frames.size(), count);
    ASSERT_FALSE(seen_.closed);
  }
  EXPECT_EQ(await_close(), "the peer closed the connection");
  EXPECT_EQ(seen_.frames, frames_);
}

TEST_F(LinkTest, ABacklogDrainsInOrder) {
  RawSocket peer = connect();
  const std::string wire = build_backlog() + framed("last");
  link_->send(as_bytes("last"));
  EXPECT_EQ(seen_.drained, 0);
  EXPECT_TRUE(peer.receive(wire.size()) == wire);
  EXPECT_TRUE(run_until(loop_, [&] { return seen_.drained == 1; }));
  EXPECT_EQ(link_->backlog(), 0);
}

TEST_F(LinkTest, CloseFlushesEvenWhileThePeerIsSending) {
  RawSocket peer = connect();
  const std::string wire = build_backlog();
  link_->pause_reading();
  link_->close();
  link_->send(as_bytes("too late"));
  peer.send(wire_);
  EXPECT_TRUE(peer.receive_to_end() == wire);
  peer.close();
  EXPECT_EQ(await_close(), "the connection was closed");
  EXPECT_EQ(seen_.frames, Texts{});
}

TEST_F(LinkTest, CloseGivesUpOnAPeerThatDoesNotRead) {
  close_timeout_ = Millis{20};
  const RawSocket peer = connect();
  build_backlog();
  link_->close();
  EXPECT_EQ(await_close(), "the peer did not close in time");
}

TEST_F(LinkTest, AFailedSendIsReportedLaterAndAfterThePeersLastWords) {
  RawSocket peer = connect();
  peer.send_some(framed("goodbye"));
  peer.reset();
  for (int i = 0; i < 3; ++i) link_->send(as_bytes("anyone?"));
  EXPECT_FALSE(seen_.closed);
  EXPECT_NE(await_close(), "");
  EXPECT_EQ(seen_.frames, Texts{"goodbye"});
  link_->send(as_bytes("harmless"));
  link_->close();
  turn(loop_);
}

TEST_F(LinkTest, AResetDuringAWriteIsReportedEvenWhilePaused) {
  RawSocket peer = connect();
  link_->pause_reading();
  build_backlog();
  peer.reset();
  EXPECT_NE(await_close(), "");
  EXPECT_EQ(seen_.drained, 0);
}

TEST_F(LinkTest, MayBeClosedOrDestroyedInEachOfItsCalls) {
  for (const bool destroy : {false, true}) {
    for (std::size_t last = 1; last <= frames_.size() + 1; ++last) {
      RawSocket peer = connect();
      std::size_t calls = 0;
      seen_.after_call = [&] {
        if (++calls == last) destroy ? link_.reset() : link_->close();
      };
      peer.send(wire_);
      peer.close();
      ASSERT_TRUE(run_until(loop_, [&] { return !link_ || seen_.closed; }));
      turn(loop_, 4);
      EXPECT_EQ(seen_.frames.size(), std::min(last, frames_.size()));
      EXPECT_EQ(seen_.closed.has_value(), !destroy || last > frames_.size());
    }
  }
}

TEST_F(LinkTest, MayBeDestroyedInTheMiddleOfAWriteOrAClose) {
  for (const bool closing : {false, true}) {
    RawSocket peer = connect();
    const std::string wire = build_backlog();
    if (closing) link_->close();
    link_.reset();
    EXPECT_LT(peer.receive_to_end().size(), wire.size());
    EXPECT_FALSE(seen_.closed);
  }
}

class MemoryWireTest : public testing::Test {
 protected:
  MemoryWireTest() {
    server_->start(at_server_);
    client_->start(at_client_);
    for (const char* frame : {"a", "b", "c"}) client_->send(as_bytes(frame));
  }

  Recorder at_server_;
  Recorder at_client_;
  MemoryWire wire_;
  std::unique_ptr<Link> server_ = wire_.take(MemoryWire::kServer);
  std::unique_ptr<Link> client_ = wire_.take(MemoryWire::kClient);
};

TEST_F(MemoryWireTest, DeliversOnlyWhenToldAndFlushesOnClose) {
  client_->close();
  EXPECT_EQ(client_->backlog(), 3);
  server_->pause_reading();
  EXPECT_EQ(wire_.deliver(MemoryWire::kServer), 0);
  server_->resume_reading();
  wire_.deliver_all();
  EXPECT_EQ(at_server_.frames, (Texts{"a", "b", "c"}));
  EXPECT_TRUE(at_server_.closed && at_client_.closed);
}

TEST_F(MemoryWireTest, ACutLosesWhatIsOnItsWay) {
  wire_.deliver(MemoryWire::kServer, 1);
  wire_.cut();
  at_server_.after_call = [&] { server_.reset(); };
  wire_.deliver_all();
  EXPECT_EQ(at_server_.frames, Texts{"a"});
  EXPECT_TRUE(at_server_.closed && at_client_.closed);
}

}  // namespace
}  // namespace retick
