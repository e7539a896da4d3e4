// The jobs of each group and of each calendar, so that a change to one does not look at all jobs.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "engine/state/rows.h"

namespace retick {

class JobSets {
 public:
  // Both do nothing for a removed job.
  void add(const Job& job) { toggle(job); }
  void remove(const Job& job) { toggle(job); }

  // In order.
  std::vector<JobId> in_group(GroupId group) const { return groups_.ids(group); }
  std::vector<JobId> on_calendar(std::string_view calendar) const { return calendars_.ids(std::string(calendar)); }

 private:
  // A bit for each id, in words of 64: jobs that were created together take next to no memory.
  template <typename Key>
  class Sets {
   public:
    void toggle(const Key& key, JobId job) {
      const auto word = words_.try_emplace({key, std::to_underlying(job) / 64}).first;
      word->second ^= std::uint64_t{1} << (std::to_underlying(job) % 64);
      if (word->second == 0) words_.erase(word);
    }

    std::vector<JobId> ids(const Key& key) const {
      std::vector<JobId> found;
      for (auto word = words_.lower_bound({key, 0}); word != words_.end() && word->first.first == key; ++word) {
        for (std::uint64_t bits = word->second; bits != 0; bits &= bits - 1) {
          found.push_back(static_cast<JobId>((word->first.second * 64) + std::countr_zero(bits)));
        }
      }
      return found;
    }

   private:
    std::map<std::pair<Key, std::uint32_t>, std::uint64_t> words_;
  };

  void toggle(const Job& job) {
    if (job.removed) return;
    groups_.toggle(job.spec().group(), job.id);
    if (const std::string_view name = view(job.spec().calendar()); !name.empty()) {
      calendars_.toggle(std::string(name), job.id);
    }
  }

  Sets<GroupId> groups_;
  Sets<std::string> calendars_;
};

}  // namespace retick
