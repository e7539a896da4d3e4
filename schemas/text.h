// A user's text (an Action, a parameter or a Report), which the engine carries but never reads.
//
// The hash chain covers only its digest. The salt is stored with the bytes, so a journal stripped of its texts
// still verifies, and a short parameter cannot be guessed from what remains.
#pragma once

#include "base/bytes.h"

namespace retick {

class Text {
 public:
  static constexpr std::size_t kDigestSize = 16;
  static constexpr std::size_t kSaltSize = 16;

  Text() = default;

  // Salts and hashes new bytes. No bytes give the empty Text.
  static Text seal(ByteView bytes);
  // From storage. With no salt and no bytes it is a redacted text.
  static Text restore(ByteView digest, ByteView salt, ByteView bytes) { return Text(Bytes{digest, salt, bytes}); }

  bool empty() const { return stored_.empty(); }
  ByteView digest() const { return part(0, kDigestSize); }
  ByteView salt() const { return part(kDigestSize, kSaltSize); }
  ByteView bytes() const { return part(kDigestSize + kSaltSize, std::dynamic_extent); }  // Aligned to 8.

  // Whether the bytes are the ones that the digest was made from. A redacted text has none to be wrong.
  bool matches_digest() const;

 private:
  explicit Text(Bytes stored) : stored_(std::move(stored)) {}
  ByteView part(std::size_t offset, std::size_t size) const {
    return offset < stored_.size() ? stored_.view().subspan(offset, size) : ByteView();
  }

  Bytes stored_;
};

}  // namespace retick
