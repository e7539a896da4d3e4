// Copies of the few events of a block that many questions need, so that finding them costs no read of the journal.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <array>
#include <cstdint>
#include <vector>

#include "history/index/traits.h"
#include "history/record.h"

namespace retick::history {

enum class Excerpt : std::uint8_t {
  // Every event of kRareKinds.
  rare,
  // Every event of kRangeKinds; each Triggered that is a catch-up or a backfill, or whose run the block does not
  // dispatch; and each Closed that ends a trigger which may never have started.
  troubles,
};

inline constexpr Traits kRareKinds = kCommands | kTraits<event::Gap, event::PresenceChanged>;
inline constexpr Traits kRangeKinds = kTraits<event::Skipped, event::Deferred>;

// In words, so that the events in it are aligned.
using ExcerptWords = std::vector<std::uint64_t>;
using Excerpts = std::array<ExcerptWords, 2>;  // By Excerpt.

// Calls `each` with the events of these kinds, in order. Says whether it wants more.
bool visit_excerpt(const ExcerptWords& words, Traits kinds, const Visitor& each);

class ExcerptBuilder {
 public:
  void add(const Record& record);
  Excerpts build() const;

 private:
  void note_dispatch(RunId run);

  ExcerptWords rare_;
  ExcerptWords troubles_;
  boost::unordered_flat_map<RunId, std::size_t> undispatched_;  // Where each one's Triggered is in troubles_.
};

}  // namespace retick::history
