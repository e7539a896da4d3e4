// Small bridges between FlatBuffers and the standard library.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace retick {

// An absent string or vector reads as an empty one.
inline std::string_view view(const flatbuffers::String* text) {
  return text != nullptr ? text->string_view() : std::string_view();
}
template <typename Scalar>
  requires std::is_arithmetic_v<Scalar> || std::is_enum_v<Scalar>
std::span<const Scalar> view(const flatbuffers::Vector<Scalar>* vector) {
  return vector != nullptr ? std::span(vector->data(), vector->size()) : std::span<const Scalar>();
}
template <typename Struct>
std::span<const Struct> view(const flatbuffers::Vector<const Struct*>* vector) {
  if (vector == nullptr || vector->size() == 0) return {};
  return {vector->Get(0), vector->size()};
}

// For a vector from outside: the verifier does not check that its 8-byte elements are aligned.
template <typename Scalar>
std::vector<Scalar> copy_of(const flatbuffers::Vector<Scalar>* vector) {
  std::vector<Scalar> copy(vector != nullptr ? vector->size() : 0);
  if (!copy.empty()) std::memcpy(copy.data(), vector->Data(), copy.size() * sizeof(Scalar));
  return copy;
}

template <typename Table>
const flatbuffers::Vector<flatbuffers::Offset<Table>>& tables(
    const flatbuffers::Vector<flatbuffers::Offset<Table>>* vector) {
  static constexpr flatbuffers::uoffset_t kNoElements = 0;
  return vector != nullptr ? *vector : *reinterpret_cast<decltype(vector)>(&kNoElements);
}

inline std::vector<std::string> strings(const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>* vector) {
  std::vector<std::string> copy;
  copy.reserve(tables(vector).size());
  for (const flatbuffers::String* text : tables(vector)) copy.emplace_back(view(text));
  return copy;
}

inline ByteView view(const flatbuffers::FlatBufferBuilder& finished) {
  return {finished.GetBufferPointer(), finished.GetSize()};
}

// The root of bytes from outside, or null if they are not a well-formed T.
template <typename T>
const T* verified_root(ByteView bytes) {
  // The verifier checks alignment within the buffer but not of it, and its default limit on tables is too low.
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % 8 != 0 || bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) {
    return nullptr;
  }
  flatbuffers::Verifier verifier(bytes.data(), bytes.size(), /*max_depth=*/16, /*max_tables=*/1U << 24U);
  return verifier.VerifyBuffer<T>(nullptr) ? flatbuffers::GetRoot<T>(bytes.data()) : nullptr;
}

// Embeds one finished buffer in another, aligned so that it can be read in place.
inline flatbuffers::Offset<flatbuffers::Vector<std::uint8_t>> embed(flatbuffers::FlatBufferBuilder& builder,
                                                                    ByteView bytes) {
  if (bytes.empty()) return 0;
  builder.Align(8);
  builder.ForceVectorAlignment(bytes.size(), 1, 8);
  return builder.CreateVector(bytes.data(), bytes.size());
}

// Finishes a native object, such as a JobSpecT, as a buffer of its own.
template <typename Native>
Bytes pack(const Native& native) {
  flatbuffers::FlatBufferBuilder builder(256);
  builder.Finish(Native::TableType::Pack(builder, &native));
  return Bytes(view(builder));
}

}  // namespace retick
