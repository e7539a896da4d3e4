#include "schemas/event_list.h"

#include "schemas/job_generated.h"

namespace retick {
namespace {

constexpr std::size_t lane_of(event::Kind kind) { return static_cast<std::size_t>(kind); }

// The verifier does not check the alignment of a vector's elements.
template <typename Struct>
Result<> take_lane(const flatbuffers::Vector<const Struct*>* vector, EventList& list) {
  if (vector == nullptr) return {};
  if (reinterpret_cast<std::uintptr_t>(vector->Data()) % alignof(Struct) != 0) return fail("its events are misaligned");
  list.structs[lane_of(kKindOf<Struct>)] = {vector->Data(), vector->size() * sizeof(Struct)};
  return {};
}

// The verifier accepts a union with no body or an unknown tag, and does not look into embedded buffers.
bool is_command(ByteView bytes) {
  const auto* parsed = verified_root<command::Command>(bytes);
  if (parsed == nullptr || parsed->body() == nullptr) return false;
  if (parsed->body_type() == command::Body::NONE || parsed->body_type() > command::Body::MAX) return false;
  const command::SaveJob* save = parsed->body_as_SaveJob();
  return save == nullptr || verified_root<JobSpec>(view(save->spec())) != nullptr;
}

Result<> check_order(const EventList& list) {
  std::array<std::size_t, 256> counts{};
  for (const event::Kind kind : list.order) ++counts[lane_of(kind)];
  std::size_t known = 0;
  for (std::size_t lane = 0; lane < kKindCount; ++lane) {
    const bool agrees = lane == lane_of(event::Kind::command)
                            ? counts[lane] == list.commands.size()
                            : counts[lane] * kStructSizes[lane] == list.structs[lane].size();
    if (!agrees) return fail("its order of events disagrees with the events that it holds");
    known += counts[lane];
  }
  if (known != list.size()) return fail("it holds a kind of event that this version does not know");
  return {};
}

Result<> decode_texts(ByteView bytes, EventList& list) {
  if (bytes.empty()) return {};
  const auto* texts = verified_root<event::Texts>(bytes);
  if (texts == nullptr || texts->items() == nullptr) return fail("its texts are malformed");
  list.texts.reserve(texts->items()->size());
  for (const event::EventText* item : *texts->items()) {
    const TextView text(view(item->stored()));
    const bool in_order = list.texts.empty() || list.texts.back().event < item->event();
    if (!in_order || item->event() >= list.size() || !text.well_formed()) return fail("its texts are malformed");
    list.texts.push_back({item->event(), text});
  }
  return {};
}

}  // namespace

Result<EventList> EventList::decode(ByteView events, ByteView texts) {
  const auto* root = verified_root<event::Events>(events);
  if (root == nullptr || root->opening() == nullptr) return fail("its events are malformed");
  EventList list{.rules = root->rules(), .opening = *root->opening(), .order = view(root->order())};
#define RETICK_X(kind, Type) RETICK_TRY(take_lane(root->kind(), list));
  RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X
  if (root->command() != nullptr) {
    list.commands.reserve(root->command()->size());
    for (const event::Embedded* embedded : *root->command()) {
      list.commands.push_back(view(embedded->bytes()));
      if (!is_command(list.commands.back())) return fail("it holds a command that this version cannot read");
    }
  }
  RETICK_TRY(check_order(list));
  RETICK_TRY(decode_texts(texts, list));
  return list;
}

void EventList::encode_events(flatbuffers::FlatBufferBuilder& builder) const {
  std::vector<flatbuffers::Offset<event::Embedded>> embedded;
  embedded.reserve(commands.size());
  for (const ByteView bytes : commands) embedded.push_back(event::CreateEmbedded(builder, embed(builder, bytes)));
  const auto command_vector = embedded.empty() ? 0 : builder.CreateVector(embedded);

  const auto vector_of = [&]<typename Struct>(std::span<const Struct> lane) {
    return lane.empty() ? 0 : builder.CreateVectorOfStructs(lane.data(), lane.size());
  };
#define RETICK_X(kind, Type) const auto kind##_vector = vector_of(all<event::Type>());
  RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X
  const auto order_vector = builder.CreateVector(order.data(), order.size());

  event::EventsBuilder table(builder);
  table.add_opening(&opening);
  table.add_rules(rules);
  table.add_order(order_vector);
  table.add_command(command_vector);
#define RETICK_X(kind, Type) table.add_##kind(kind##_vector);
  RETICK_EVENT_STRUCTS(RETICK_X)
#undef RETICK_X
  builder.Finish(table.Finish());
}

void EventList::encode_texts(flatbuffers::FlatBufferBuilder& builder) const {
  std::vector<flatbuffers::Offset<event::EventText>> items;
  items.reserve(texts.size());
  for (const auto& [place, text] : texts) {
    items.push_back(event::CreateEventText(builder, place, embed(builder, text.stored())));
  }
  builder.Finish(event::CreateTexts(builder, builder.CreateVector(items)));
}

void EventBuffer::reset(std::uint32_t rules, const event::Tick& opening) {
  // One huge command must not keep its memory for ever.
  constexpr std::size_t kKeptBytesMax = 4 << 20;
  if (bytes_ > kKeptBytesMax) *this = EventBuffer();
  rules_ = rules;
  opening_ = opening;
  order_.clear();
  for (auto& lane : structs_) lane.clear();
  commands_.clear();
  texts_.clear();
  bytes_ = 0;
}

EventList EventBuffer::list() const {
  EventList list{.rules = rules_, .opening = opening_, .order = order_};
  std::ranges::copy(structs_, list.structs.begin());
  list.commands.reserve(commands_.size());
  for (const Bytes& bytes : commands_) list.commands.push_back(bytes.view());
  list.texts.reserve(texts_.size());
  for (const auto& [place, text] : texts_) list.texts.push_back({place, text.view()});
  return list;
}

}  // namespace retick
