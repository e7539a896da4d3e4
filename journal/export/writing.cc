#include <zstd.h>

#include "journal/export/export_file.h"

namespace retick {

Result<ExportWriter> ExportWriter::create(const std::filesystem::path& file, const JournalStart& start, bool redact) {
  // The rename would replace a device or a pipe, not write to it.
  std::error_code unknown;
  if (const auto found = std::filesystem::status(file, unknown); exists(found) && !is_regular_file(found)) {
    return fail("cannot write an export to {}: it is not a plain file", file.string());
  }
  Result<DraftFile> draft = DraftFile::create(file, file.string() + ".tmp");
  RETICK_TRY(draft);
  export_format::Preamble preamble;
  preamble.checksum = checksum_before_end(preamble);
  RETICK_TRY(draft->write(raw_bytes(preamble)));
  return ExportWriter(std::move(*draft), {.start = start, .redacted = redact ? 1U : 0U});
}

Result<> ExportWriter::add_batch(const Batch& batch) {
  const bool cuts = trailer_.redacted != 0 && !batch.events.texts.empty();
  const Bytes cut = cuts ? redacted(batch) : Bytes();
  const ByteView stored = cuts ? cut.view() : batch.stored;
  batches_.insert(batches_.end(), stored.begin(), stored.end());
  last_ = batch.header.last();
  return batches_.size() < export_format::kBlockBytes ? Result<>() : end_block();
}

Result<> ExportWriter::end_block() {
  if (!batches_.empty()) RETICK_TRY(write_block(last_, batches_));
  batches_.clear();
  return {};
}

Result<> ExportWriter::write_block(Seq last, ByteView bytes) {
  if (bytes.size() > export_format::kBlockBytesMax) return fail("a batch of over 1 GiB cannot be exported");
  packed_.resize(ZSTD_compressBound(bytes.size()));
  const std::size_t size = ZSTD_compress(packed_.data(), packed_.size(), bytes.data(), bytes.size(), /*level=*/1);
  if (ZSTD_isError(size) != 0) return fail("cannot compress an export: {}", ZSTD_getErrorName(size));
  const ByteView stored(packed_.data(), size);
  table_.push_back({last, file_.size(), static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(bytes.size()),
                    checksum_of(stored)});
  return file_.write(stored);
}

Result<std::uint64_t> ExportWriter::publish() {
  RETICK_TRY(end_block());
  const ByteView table = export_format::table_bytes(table_);
  trailer_.blocks = table_.size();
  trailer_.checksum = checksum_before_end(trailer_, checksum_of(table));
  RETICK_TRY(file_.write(table));
  RETICK_TRY(file_.write(raw_bytes(trailer_)));
  RETICK_TRY(file_.publish());
  return file_.size();
}

}  // namespace retick
