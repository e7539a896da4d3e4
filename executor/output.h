// Runs' output on disk. A file only ever grows, so a reader can follow it by offset.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/files.h"
#include "executor/run.h"

namespace retick::executor {

inline constexpr std::size_t kTailSizeMax = std::size_t{16} << 10U;

// Any thread may use it.
struct OutputFolder {
  std::filesystem::path root;
  std::uint64_t limit = 0;  // For each run. The tail is kept however low it is.
  // Each run that ends adds the disk space of its output. All copies of the folder share it.
  std::shared_ptr<std::atomic<std::uint64_t>> added = std::make_shared<std::atomic<std::uint64_t>>(0);

  std::filesystem::path file_of(RunKey key) const;
  std::optional<Runner::OutputPart> read(RunKey key, std::uint64_t offset, std::size_t size_max) const;
  // What a process that is gone had kept of a run's output.
  KeptOutput recover(RunKey key) const;
  // Deletes the files that were last written longer ago than `age`, and then the oldest until the rest take `size_max`
  // of the disk at most. Returns what those take. A file that is still open is spared, on top of that.
  std::uint64_t sweep(std::chrono::seconds age, std::uint64_t size_max, const std::stop_token& stop) const;
};

// Writes one run's output: its start as it comes, up to the limit or until the disk fails, and its tail at the end.
// There is no file until there is output.
class RunOutput {
 public:
  RunOutput(const OutputFolder& folder, RunKey key);

  void write(std::string_view bytes);
  KeptOutput close();

 private:
  Result<> open_file();
  void write_head(std::string_view bytes);
  void write_rest(std::string_view bytes);

  const OutputFolder& folder_;
  RunKey key_;
  Fd file_;
  std::uint64_t head_size_max_;
  std::uint64_t kept_size_ = 0;
  std::uint64_t held_back_size_ = 0;  // All that came after the head.
  std::string failure_;
  std::string recent_;  // Ends with the tail.
};

}  // namespace retick::executor
