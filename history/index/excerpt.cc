#include "history/index/excerpt.h"

#include <algorithm>
#include <cstring>

namespace retick::history {
namespace {

constexpr std::size_t words_for(std::size_t bytes) { return (bytes + 7) / 8; }

// The body and the text follow it.
struct EntryHeader {
  Seq seq = 0;  // 0 once it is withdrawn.
  std::int64_t time_ms = 0;
  std::uint32_t text_size = 0;
  std::uint32_t body_size = 0;
  std::uint64_t kind = 0;

  static EntryHeader at(const ExcerptWords& words, std::size_t place) {
    EntryHeader header;
    std::memcpy(static_cast<void*>(&header), &words[place], sizeof header);
    return header;
  }

  std::size_t text_word() const { return words_for(sizeof(EntryHeader)) + words_for(body_size); }
  std::size_t words() const { return text_word() + words_for(text_size); }
};

void append_entry(ExcerptWords& words, const Record& record) {
  const ByteView body = record.event.body;
  const ByteView text = record.event.text.stored();
  const EntryHeader header{record.seq, to_ms(record.time), static_cast<std::uint32_t>(text.size()),
                           static_cast<std::uint32_t>(body.size()), std::to_underlying(record.event.kind)};
  const std::size_t place = words.size();
  words.resize(place + header.words());
  auto* const bytes = reinterpret_cast<std::uint8_t*>(&words[place]);
  std::memcpy(bytes, &header, sizeof header);
  std::ranges::copy(body, bytes + sizeof header);
  std::ranges::copy(text, bytes + 8 * header.text_word());
}

bool may_not_have_started(const event::Closed& closed) {
  return closed.outcome() != Status::none && (closed.status() == Status::missed || closed.reason() == Reason::killed);
}

}  // namespace

bool visit_excerpt(const ExcerptWords& words, Traits kinds, const Visitor& each) {
  for (std::size_t place = 0; place < words.size();) {
    const EntryHeader header = EntryHeader::at(words, place);
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(&words[place]);
    const Event event{static_cast<event::Kind>(header.kind), ByteView(bytes + sizeof header, header.body_size),
                      TextView(ByteView(bytes + 8 * header.text_word(), header.text_size))};
    if ((trait(event) & kinds) != 0 && !each({header.seq, instant(header.time_ms), event})) return false;
    place += header.words();
  }
  return true;
}

void ExcerptBuilder::add(const Record& record) {
  const Event& event = record.event;
  const auto* closed = event.as<event::Closed>();
  if (const auto* triggered = event.as<event::Triggered>()) {
    const bool is_late = triggered->cause() == Cause::catch_up || triggered->cause() == Cause::backfill;
    if (!is_late) undispatched_.emplace(triggered->trigger(), troubles_.size());
    append_entry(troubles_, {record.seq, record.time, Event::of(*triggered)});
  } else if (const auto* dispatched = event.as<event::Dispatched>()) {
    note_dispatch(dispatched->run());
  } else if ((trait(event) & kRangeKinds) != 0 || (closed != nullptr && may_not_have_started(*closed))) {
    append_entry(troubles_, record);
  } else if ((trait(event) & kRareKinds) != 0) {
    append_entry(rare_, record);
  }
}

void ExcerptBuilder::note_dispatch(RunId run) {
  const auto found = undispatched_.find(run);
  if (found == undispatched_.end()) return;
  const std::size_t place = found->second;
  undispatched_.erase(found);
  troubles_[place] = 0;
  if (place + EntryHeader::at(troubles_, place).words() == troubles_.size()) troubles_.resize(place);
}

Excerpts ExcerptBuilder::build() const {
  ExcerptWords troubles;
  visit_excerpt(troubles_, kAllKinds, [&](const Record& record) {
    if (record.seq != 0) append_entry(troubles, record);
    return true;
  });
  return {rare_, std::move(troubles)};
}

}  // namespace retick::history
