// A user's text (an Action or a Report), which the engine carries but never reads.
//
// The hash chain covers only its digest. The salt is stored with the bytes, so a journal stripped of its texts
// still verifies, and a short parameter cannot be guessed from what remains.
#pragma once

#include "base/bytes.h"

namespace retick {

// A text as it is stored: digest, salt, bytes. A redacted text is its digest alone.
class TextView {
 public:
  static constexpr std::size_t kDigestSize = 16;
  static constexpr std::size_t kSaltSize = 16;

  TextView() = default;
  explicit TextView(ByteView stored) : stored_(stored) {}

  bool empty() const { return stored_.empty(); }
  bool well_formed() const { return stored_.size() == kDigestSize || stored_.size() > kDigestSize + kSaltSize; }
  ByteView stored() const { return stored_; }
  ByteView digest() const { return part(0, kDigestSize); }
  ByteView salt() const { return part(kDigestSize, kSaltSize); }
  ByteView bytes() const { return part(kDigestSize + kSaltSize, std::dynamic_extent); }  // Aligned to 8.

  // Whether the bytes are the ones that the digest was made from. A redacted text has none to be wrong.
  bool matches_digest() const;

 private:
  ByteView part(std::size_t offset, std::size_t size) const {
    return offset < stored_.size() ? stored_.subspan(offset, size) : ByteView();
  }

  ByteView stored_;
};

// Owns a text. Copies share it.
class Text {
 public:
  Text() = default;
  explicit Text(TextView text) : stored_(text.empty() ? Bytes() : Bytes(text.stored())) {}

  // Salts and hashes new bytes. No bytes give the empty Text.
  static Text seal(ByteView bytes);

  bool empty() const { return stored_.empty(); }
  TextView view() const { return TextView(stored_.view()); }
  ByteView bytes() const { return view().bytes(); }

 private:
  Bytes stored_;
};

}  // namespace retick
