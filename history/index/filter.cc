#include "history/index/filter.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>

namespace retick::history {
namespace {

// About 14 bits a key, and three wrong answers in a thousand.
constexpr std::size_t kKeysPerLine = 34;
constexpr std::size_t kBitsPerKey = 7;
constexpr std::size_t kLineBits = sizeof(FilterLine::bits) * 8;

// Every run has the first, and every run that is sent the second. So one key stands for each set, and the key for
// success implies both.
constexpr Traits kOfEveryRun = kTraits<event::Triggered, event::Closed>;
constexpr Traits kOfSentRuns = kTraits<event::Dispatched, event::Sent, event::Acknowledged, event::Reported>;
constexpr Traits kRoutine = kOfEveryRun | kOfSentRuns;
constexpr Traits kSuccess = trait(Status::succeeded);

Traits routine_keys(Traits traits) {
  return ((traits & kOfEveryRun) != 0 ? kTraits<event::Triggered> : 0) |
         ((traits & kOfSentRuns) != 0 ? kTraits<event::Dispatched> : 0);
}

Traits keys_to_store(Traits traits) {
  return (traits & ~kRoutine) | ((traits & kSuccess) == 0 ? routine_keys(traits) : 0);
}

Traits keys_to_test(Traits traits) {
  return (traits & ~kRoutine) | routine_keys(traits) | ((traits & kRoutine) != 0 ? kSuccess : 0);
}

// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
  return value ^ (value >> 31U);
}

// The bits of the key made of the subject and the lowest of `keys`.
std::array<std::size_t, kBitsPerKey> bits_of(Subject subject, Traits keys) {
  std::uint64_t hash = mix(mix(std::to_underlying(subject)) + static_cast<std::uint64_t>(std::countr_zero(keys)));
  std::array<std::size_t, kBitsPerKey> bits;
  for (std::size_t& bit : bits) {
    bit = hash % kLineBits;
    hash /= kLineBits;
  }
  return bits;
}

std::uint32_t checksum_of(const FilterLine& line, std::uint64_t seed) {
  return static_cast<std::uint32_t>(XXH3_64bits_withSeed(line.bits.data(), line.bits.size(), seed));
}

}  // namespace

bool FilterLine::intact(std::uint64_t seed) const { return checksum == checksum_of(*this, seed); }

bool FilterLine::may_hold(Subject subject, Traits traits) const {
  const auto is_set = [&](std::size_t bit) { return (bits[bit / 8] & (1U << (bit % 8))) != 0; };
  for (Traits keys = keys_to_test(traits); keys != 0; keys &= keys - 1) {
    if (std::ranges::all_of(bits_of(subject, keys), is_set)) return true;
  }
  return false;
}

std::vector<FilterLine> make_filter(std::span<const std::pair<Subject, Traits>> subjects, std::uint64_t seed) {
  std::size_t count = 0;
  for (const auto& [subject, traits] : subjects) count += std::popcount(keys_to_store(traits));
  std::vector<FilterLine> lines(count / kKeysPerLine + 1);
  for (const auto& [subject, traits] : subjects) {
    FilterLine& line = lines[line_of(subject, lines.size())];
    for (Traits keys = keys_to_store(traits); keys != 0; keys &= keys - 1) {
      for (const std::size_t bit : bits_of(subject, keys)) line.bits[bit / 8] |= 1U << (bit % 8);
    }
  }
  for (FilterLine& line : lines) line.checksum = checksum_of(line, seed++);
  return lines;
}

std::size_t line_of(Subject subject, std::size_t lines) { return mix(std::to_underlying(subject)) % lines; }

}  // namespace retick::history
