// A Bloom filter of the subjects in a block, each with its traits. It may wrongly say yes, but never no.
//
// All that it holds of a subject lies in one line, which has a checksum of its own. So a question costs one small read
// however large the filter is, and a damaged line is noticed, and says yes.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "history/index/traits.h"

namespace retick::history {

struct FilterLine {
  std::array<std::uint8_t, 60> bits{};
  std::uint32_t checksum = 0;

  // `seed` is that of the filter plus the line's number, so that a line from another place is not taken for this one.
  bool intact(std::uint64_t seed) const;
  // Whether the subject may be there with any of the traits.
  bool may_hold(Subject subject, Traits traits) const;
};

// At least one line.
std::vector<FilterLine> make_filter(std::span<const std::pair<Subject, Traits>> subjects, std::uint64_t seed);

std::size_t line_of(Subject subject, std::size_t lines);

}  // namespace retick::history
