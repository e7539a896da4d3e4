// What a benchmark run cost and achieved, read from the kernel and from the journal.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/load/plan.h"

namespace retick::bench {

// Of all the process's threads, in user and kernel mode.
Micros cpu_time(pid_t pid);
std::int64_t heap_mib(pid_t pid);

struct Journalled {
  std::vector<std::int32_t> closed_us;  // From due time to result, for each measured run that succeeded.
  std::uint64_t runs = 0;               // All that succeeded, with the warm-up.
  std::uint64_t bytes = 0;              // Of the batches in which they did.
  std::uint64_t commits = 0;
};

Journalled read_journal(const std::filesystem::path& data, const Plan& plan);

// "p50 0.41 ms, p90 ...". Sorts the times.
std::string percentiles(std::vector<std::int32_t>& times_us);
// Lines of "N MS": one run in N was later than MS milliseconds.
void write_curve(const std::filesystem::path& file, std::span<const std::int32_t> sorted_us);

}  // namespace retick::bench
