#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "transport/link.h"

namespace retick {

// A frame as it is on the wire.
inline std::string prefix(std::uint64_t size) {
  std::string bytes;
  for (unsigned shift = 0; shift < 64; shift += 8) bytes.push_back(static_cast<char>(size >> shift));
  return bytes;
}
inline std::string framed(std::string_view payload) { return prefix(payload.size()).append(payload); }

// Keeps what a Link reports, and checks the promises that hold for every call.
struct Recorder final : Link::Handler {
  void on_frame(ByteView frame) override {
    EXPECT_FALSE(closed);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(frame.data()) % 8, 0);
    frames.emplace_back(as_chars(frame));
    after_call();
  }
  void on_closed(std::string_view reason) override {
    EXPECT_FALSE(closed);
    closed = reason;
    after_call();
  }
  void on_drained() override { ++drained; }

  std::vector<std::string> frames;
  std::optional<std::string> closed;
  int drained = 0;
  std::function<void()> after_call = [] {};
};

using Texts = std::vector<std::string>;

}  // namespace retick
