// Where a Journal's bytes come from. A source knows where each batch ends, and nothing of what it holds.
#pragma once

#include <functional>
#include <span>

#include "journal/journal.h"

namespace retick {

// Any thread may use one. The defaults are those of a source that is not a folder.
class BatchSource {
 public:
  // Returns whether to go on. `key` is the batch's last event. The bytes are valid only during the call, which must be
  // short.
  using Visit = std::function<bool(Seq key, ByteView value)>;

  virtual ~BatchSource() = default;

  // From the first key at or after `from`; going backwards, from the last key if there is none. It visits no batch
  // before the start, which it returns as it was during the walk.
  virtual Result<JournalStart> walk(Seq from, bool forwards, const Visit& visit) const = 0;
  virtual Result<JournalBase> open_base() const { return {}; }
  virtual Result<> check_base() const;
  virtual Result<> check_search(Seq /*last*/) const { return {}; }
  virtual Result<std::map<std::string, std::string>> records() const { return {}; }
  virtual bool is_redacted() const { return false; }

  const std::filesystem::path& folder() const { return folder_; }
  Result<JournalStart> start() const;

  // "FILE: what", and the way back.
  std::unexpected<Error> fail_damaged(std::string_view what) const;
  // "FILE: what".
  std::unexpected<Error> fail_file(std::string_view what) const;

 protected:
  BatchSource(std::filesystem::path folder, std::filesystem::path file)
      : folder_(std::move(folder)), file_(std::move(file)) {}

  const std::filesystem::path& file() const { return file_; }

 private:
  std::filesystem::path folder_;
  std::filesystem::path file_;
};

struct KeyedBatch {
  Seq key = 0;
  ByteView bytes;
};

// A walk over batches in the order of their keys. False if `visit` ended it.
bool walk_batches(std::span<const KeyedBatch> batches, Seq from, bool forwards, const BatchSource::Visit& visit);

// Reads to the end, which checks every chunk.
Result<> check_chunks(ChunkReader next_chunk);

}  // namespace retick
