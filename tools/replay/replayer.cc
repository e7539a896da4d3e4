#include "tools/replay/replayer.h"

#include <algorithm>

#include "engine/limits.h"
#include "engine/state/apply.h"
#include "history/describe.h"
#include "history/replay/inquiry.h"

namespace retick {
namespace {

bool same(ByteView left, ByteView right) { return as_chars(left) == as_chars(right); }

bool same_event(const Event& left, const Event& right) {
  return left.kind == right.kind && same(left.body, right.body) && same(left.text.digest(), right.text.digest());
}

// Lane by lane, which is far quicker than event by event. Commands are inputs, and so need no comparing.
bool same_events(const EventList& left, const EventList& right) {
  const auto same_text = [](const EventList::PlacedText& one, const EventList::PlacedText& other) {
    return one.event == other.event && same(one.text.digest(), other.text.digest());
  };
  return std::ranges::equal(left.order, right.order) && std::ranges::equal(left.structs, right.structs, same) &&
         std::ranges::equal(left.texts, right.texts, same_text);
}

const Event* event_at(const std::vector<Event>& events, std::size_t place) {
  return place < events.size() ? &events[place] : nullptr;
}

bool is_decision(const Event* event) { return event != nullptr && !is_input(event->kind); }

}  // namespace

std::vector<Event> events_of(const EventList& list) {
  std::vector<Event> events;
  events.reserve(list.size());
  list.for_each([&](const Event& event) { events.push_back(event); });
  return events;
}

std::string Replayer::line(const Event& event) const { return event_line(event, replaying::names_in(state())); }

VerifyFailure Replayer::failure_at(const BatchHeader& header, std::size_t place, const Event& event,
                                   std::string_view what) const {
  const Seq seq = header.first + place;
  return {fmt::format("event {} ({}) {}", seq, line(event), what), seq, header.first, header.last()};
}

std::optional<VerifyFailure> Replayer::replay(const Batch& batch) {
  const event::Tick& opening = batch.events.opening;
  if (opening.wall_us() != state().clock.wall_us() || opening.elapsed_us() != state().clock.elapsed_us()) {
    const BatchHeader& header = batch.header;
    return VerifyFailure{fmt::format("the batch of events {} to {} does not open at the time of the tick before it",
                                     header.first, header.last()),
                         0, header.first, header.last()};
  }
  return batch.events.rules == kRulesVersion ? decide_again(batch) : apply_only(batch);
}

std::optional<VerifyFailure> Replayer::apply_only(const Batch& batch) {
  if (engine_) {
    applied_ = copy_of(engine_->state());
    engine_.reset();
  }
  std::size_t place = 0;
  try {
    batch.events.for_each([&](const Event& event) {
      apply(applied_, event);
      ++place;
    });
  } catch (const BrokenInvariant& broken) {
    return failure_at(batch.header, place, events_of(batch.events)[place],
                      fmt::format("cannot follow from the events before it: {}", broken.what()));
  }
  return std::nullopt;
}

std::optional<VerifyFailure> Replayer::decide_again(const Batch& batch) {
  if (!engine_) engine_.emplace(std::exchange(applied_, State()));
  engine_->begin_batch();
  std::size_t stepped = 0;
  std::string refusal;
  try {
    batch.events.for_each([&](const Event& event) {
      if (is_input(event.kind)) engine_->step(event);
      ++stepped;
    });
  } catch (const BrokenInvariant& broken) {
    refusal = broken.what();
  }
  const EventList decided_list = engine_->events().list();
  if (refusal.empty() && same_events(batch.events, decided_list)) return std::nullopt;

  const std::vector<Event> recorded = events_of(batch.events);
  const std::vector<Event> decided = events_of(decided_list);
  const auto place =
      static_cast<std::size_t>(std::ranges::mismatch(recorded, decided, same_event).in1 - recorded.begin());
  // A wrong decision often makes a later input impossible, and is then the thing to name.
  const bool differs_first = place < stepped || (place == stepped && is_decision(event_at(decided, place)));
  if (refusal.empty() || differs_first) {
    return difference_at(batch.header, place, event_at(recorded, place), event_at(decided, place));
  }
  return failure_at(batch.header, stepped, recorded[stepped], fmt::format("cannot be replayed: {}", refusal));
}

VerifyFailure Replayer::difference_at(const BatchHeader& header, std::size_t place, const Event* recorded,
                                      const Event* decided) const {
  RETICK_CHECK(is_decision(recorded) || is_decision(decided));
  VerifyFailure failure;
  if (!is_decision(recorded)) {
    failure = failure_at(header, place, *decided, "is missing: the engine decides it, but it was not recorded");
  } else if (!is_decision(decided)) {
    failure = failure_at(header, place, *recorded, "is extra: it was recorded, but the engine does not decide it");
  } else {
    failure = failure_at(header, place, *recorded, "differs from what the engine decides");
  }
  failure.recorded = is_decision(recorded) ? line(*recorded) : "(no decision)";
  failure.decided = is_decision(decided) ? line(*decided) : "(no decision)";
  if (failure.recorded == failure.decided) failure.message += ", in bytes that are not shown";
  return failure;
}

}  // namespace retick
