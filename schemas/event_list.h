// A run of consecutive events, as it is gathered (EventBuffer) and as it is read (EventList).
#pragma once

#include <array>
#include <vector>

#include "base/result.h"
#include "schemas/event.h"

namespace retick {

inline constexpr std::array<std::size_t, kKindCount> kStructSizes = [] {
  std::array<std::size_t, kKindCount> sizes{};
#define RETICK_X(kind, Type) sizes[static_cast<std::size_t>(event::Kind::kind)] = sizeof(event::Type);
  RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X
  return sizes;
}();

// A view: what it was made from must outlive it, unchanged.
struct EventList {
  struct PlacedText {
    std::uint32_t event = 0;  // Its place in the list.
    TextView text;
  };

  std::uint32_t rules = 0;
  event::Tick opening;  // The time before the first event.
  std::span<const event::Kind> order;
  std::array<ByteView, kKindCount> structs;
  std::vector<ByteView> commands;
  std::vector<PlacedText> texts;

  // From a finished Events and a finished Texts (or no bytes). Checks all that reading them relies on.
  static Result<EventList> decode(ByteView events, ByteView texts);
  void encode_events(flatbuffers::FlatBufferBuilder& builder) const;
  void encode_texts(flatbuffers::FlatBufferBuilder& builder) const;

  std::size_t size() const { return order.size(); }

  // All events of one kind: far quicker to search than the whole list.
  template <typename Struct>
  std::span<const Struct> all() const {
    const ByteView bytes = structs[static_cast<std::size_t>(kKindOf<Struct>)];
    return {reinterpret_cast<const Struct*>(bytes.data()), bytes.size() / sizeof(Struct)};
  }

  // Calls `each(const Event&)` in order.
  template <typename Each>
  void for_each(Each&& each) const {
    std::array<std::size_t, kKindCount> taken{};
    auto text = texts.begin();
    for (std::uint32_t place = 0; place < order.size(); ++place) {
      const auto lane = static_cast<std::size_t>(order[place]);
      const std::size_t index = taken[lane]++;
      Event next{order[place]};
      next.body = next.kind == event::Kind::command
                      ? commands[index]
                      : ByteView(structs[lane].data() + index * kStructSizes[lane], kStructSizes[lane]);
      if (text != texts.end() && text->event == place) next.text = (text++)->text;
      each(next);
    }
  }
};

// Copies the events that are added to it.
class EventBuffer {
 public:
  void add(const Event& added) {
    if (!added.text.empty()) texts_.emplace_back(static_cast<std::uint32_t>(order_.size()), Text(added.text));
    order_.push_back(added.kind);
    if (added.kind == event::Kind::command) {
      commands_.emplace_back(added.body);
    } else {
      std::vector<std::uint8_t>& lane = structs_[static_cast<std::size_t>(added.kind)];
      lane.insert(lane.end(), added.body.begin(), added.body.end());
    }
    bytes_ += 1 + added.body.size() + added.text.stored().size();
  }

  // Empties it. The events to come follow the time `opening`.
  void reset(std::uint32_t rules, const event::Tick& opening);

  std::size_t size() const { return order_.size(); }
  std::size_t bytes() const { return bytes_; }  // About what they take once encoded.
  EventList list() const;

 private:
  std::uint32_t rules_ = 0;
  event::Tick opening_;
  std::vector<event::Kind> order_;
  std::array<std::vector<std::uint8_t>, kKindCount> structs_;
  std::vector<Bytes> commands_;
  std::vector<std::pair<std::uint32_t, Text>> texts_;
  std::size_t bytes_ = 0;
};

}  // namespace retick
