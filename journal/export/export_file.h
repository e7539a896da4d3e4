// The export file: a base and the batches after it, compressed, with every byte under a checksum.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "journal/draft_file.h"
#include "journal/export/format.h"

namespace retick {

// Give it the chunks of the base, if there is one, and then the batches. Destroyed before publish(), it leaves nothing.
class ExportWriter {
 public:
  // With `redact`, it cuts down the texts of batches; those of the base are the caller's to cut.
  static Result<ExportWriter> create(const std::filesystem::path& file, const JournalStart& start, bool redact);

  Result<> add_chunk(ByteView chunk) { return write_block(0, chunk); }
  Result<> add_batch(const Batch& batch);
  Result<std::uint64_t> publish();  // Returns the size of the file.

 private:
  ExportWriter(DraftFile file, const export_format::Trailer& trailer) : file_(std::move(file)), trailer_(trailer) {}
  Result<> end_block();
  Result<> write_block(Seq last, ByteView bytes);

  DraftFile file_;
  export_format::Trailer trailer_;
  std::vector<export_format::Block> table_;
  std::vector<std::uint8_t> batches_;  // Of the block that is being filled.
  Seq last_ = 0;
  std::vector<std::uint8_t> packed_;
};

Result<std::shared_ptr<const BatchSource>> open_export(const std::filesystem::path& file);

}  // namespace retick
