#include "tools/replay/damage.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace retick {
namespace {

using PlacedTexts = std::vector<EventList::PlacedText>;

// Enough for any flipped bit in 40 KiB, or any wrong byte in 7 KiB.
constexpr std::uint64_t kHashedBytesMax = std::uint64_t{16} << 30U;

// Read apart from the events, which may be too damaged for EventList::decode.
std::optional<PlacedTexts> texts_of(ByteView bytes) {
  PlacedTexts placed;
  if (bytes.empty()) return placed;
  const auto* texts = verified_root<event::Texts>(bytes);
  if (texts == nullptr || texts->items() == nullptr) return std::nullopt;
  for (const event::EventText* item : *texts->items()) {
    placed.push_back({item->event(), TextView(view(item->stored()))});
    if (!placed.back().text.well_formed()) return std::nullopt;
  }
  return placed;
}

// Every way for a byte to be wrong, the likely ones first: all bits, one bit, two bits.
std::array<std::uint8_t, 255> flips() {
  std::array<std::uint8_t, 255> masks{};
  std::iota(masks.begin(), masks.end(), 1);
  std::ranges::sort(masks, {}, [](std::uint8_t mask) { return std::popcount(mask) % 8; });
  return masks;
}

// Changes one byte of a header and its events so that the hash holds, and returns its offset.
std::optional<std::size_t> repair(std::span<std::uint8_t> bytes, const PlacedTexts& texts) {
  const auto holds = [&] {
    const BatchHeader header = BatchHeader::of(bytes);
    return chain_of(header, bytes.subspan(sizeof header), texts) == header.chain;
  };
  if (holds()) return std::nullopt;
  const std::uint64_t cost = bytes.size() + 64 * texts.size() + 512;
  std::uint64_t tries = kHashedBytesMax / cost;
  for (const std::uint8_t mask : flips()) {
    for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
      if (tries-- == 0) return std::nullopt;
      bytes[offset] ^= mask;
      if (holds()) return offset;
      bytes[offset] ^= mask;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> place_of(const std::uint8_t* byte, const EventList& list) {
  const std::vector<Event> events = events_of(list);
  for (std::size_t place = 0; place < events.size(); ++place) {
    const ByteView body = events[place].body;
    const bool in_body = byte >= body.data() && byte < body.data() + body.size();
    if (in_body || byte == reinterpret_cast<const std::uint8_t*>(&list.order[place])) return place;
  }
  return std::nullopt;
}

// The parts of a stored batch whose size agrees with its header.
struct Damaged {
  BatchHeader header;
  ByteView stored;
  ByteView events() const { return stored.subspan(sizeof header, header.events_size); }
  ByteView texts() const { return stored.subspan(sizeof header + header.events_size); }
};

std::optional<VerifyFailure> by_digest(const Damaged& damaged, const PlacedTexts& texts, const Replayer& replayer) {
  const auto wrong = std::ranges::find_if(texts, [](const auto& placed) { return !placed.text.matches_digest(); });
  const Result<EventList> list = EventList::decode(damaged.events(), {});
  if (wrong == texts.end() || !list || wrong->event >= list->size()) return std::nullopt;
  return replayer.failure_at(damaged.header, wrong->event, events_of(*list)[wrong->event], "has a damaged text");
}

std::optional<VerifyFailure> by_hash(const Damaged& damaged, const PlacedTexts& texts, const Replayer& replayer) {
  std::vector<std::uint64_t> words(damaged.stored.size() / 8 + 1);
  const std::span bytes(reinterpret_cast<std::uint8_t*>(words.data()), sizeof(BatchHeader) + damaged.events().size());
  std::ranges::copy(damaged.stored.first(bytes.size()), bytes.begin());
  const std::optional<std::size_t> offset = repair(bytes, texts);
  const Result<EventList> list = EventList::decode(bytes.subspan(sizeof(BatchHeader)), {});
  if (!offset || !list) return std::nullopt;

  const BatchHeader header = BatchHeader::of(bytes);
  const std::string what = fmt::format("byte {} of the batch is {:#04x} and should be {:#04x}", *offset,
                                       damaged.stored[*offset], bytes[*offset]);
  const std::optional<std::size_t> place = place_of(&bytes[*offset], *list);
  if (!place) return VerifyFailure{what + ", outside any event", 0, header.first, header.last()};

  const Event sound = events_of(*list)[*place];
  VerifyFailure failure = replayer.failure_at(header, *place, sound, "is damaged: " + what);
  const Result<EventList> hit = EventList::decode(damaged.events(), {});
  failure.recorded = hit ? replayer.line(events_of(*hit)[*place]) : "(unreadable)";
  failure.decided = replayer.line(sound);
  return failure;
}

std::optional<VerifyFailure> by_engine(const Damaged& damaged, Replayer& replayer) {
  const Result<EventList> list = EventList::decode(damaged.events(), damaged.texts());
  if (!list) return std::nullopt;
  std::optional<VerifyFailure> failure = replayer.replay({damaged.header, *list});
  if (failure && failure->seq != 0) failure->message += ", so the damage is there or in an input before it";
  return failure;
}

}  // namespace

std::optional<VerifyFailure> locate_damage(const Bytes& stored, Replayer& replayer) {
  if (stored.size() < sizeof(BatchHeader) || Batch::decode(stored.view())) return std::nullopt;
  Damaged damaged{BatchHeader::of(stored.view()), stored.view()};
  const bool sized = damaged.header.stored_size() == stored.size() && damaged.header.texts_size < stored.size();
  if (!sized || damaged.header.format != kBatchFormat) return std::nullopt;
  damaged.header.first = replayer.state().seq + 1;
  const std::optional<PlacedTexts> texts = texts_of(damaged.texts());
  if (!texts) return std::nullopt;
  if (auto failure = by_digest(damaged, *texts, replayer)) return failure;
  if (auto failure = by_hash(damaged, *texts, replayer)) return failure;
  return by_engine(damaged, replayer);
}

}  // namespace retick
