// What the parts of the gateway share, and the inputs that more than one of them gives the engine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/xxl/executors/gateway.h"

namespace retick::xxl {

// So many runs of one executor are in doubt after a crash of the server, at most.
inline constexpr std::uint32_t kWindow = 256;

// The first result of each of the latest runs, so that most repeated callbacks need no look into the journal.
class RecentResults {
 public:
  struct Entry {
    RunId run{};
    JobId job{};
    ExecutorId executor{};
    std::int16_t exit_code = 0;
    bool contradicted = false;
  };

  Entry* find(RunId run) { return !entries_.empty() && place_of(run).run == run ? &place_of(run) : nullptr; }
  Entry& add(const Entry& entry) {
    entries_.resize(kSize);
    return place_of(entry.run) = entry;
  }

 private:
  static constexpr std::size_t kSize = 1 << 16;

  // Ids are given out in order, so each pushes out an old one.
  Entry& place_of(RunId run) { return entries_[std::to_underlying(run) % kSize]; }

  std::vector<Entry> entries_;
};

struct Fleet {
  Scheduler& scheduler;
  const Clock& clock;
  http::Client& client;
  const Keyring& keyring;
  Archive& archive;
  Millis timeout;
  Millis expiry;
  bool stopping = false;
  RecentResults results;
  std::string request;  // The body that is being written.

  const State& state() const { return scheduler.state(); }
  // Null once it is forgotten. It brings the engine's time up to date, so the row holds until the next input.
  const Executor* row_for_input(ExecutorId executor);
};

// The `version` of an executor that expects /trigger.
inline constexpr std::string_view kTriggerVersion = "XXL-JOB 3.5 or later";

// What a Register says.
struct Listing {
  GroupId group{};
  std::string address;
  std::string account;
  std::string peer;
  std::string version;
  std::uint16_t rank = 0;  // From 1 in a typed list; 0 if it registered itself.
  std::string unsupported;
  bool leaving = false;

  static Listing of(const Executor& executor);
};

// Null unless it is an XXL-JOB group that one of the passes opens.
const Pass* pass_for(const Sender& sender, const Group& group);

ExecutorId submit_register(Fleet& fleet, const Listing& listing);
void submit_disconnect(Fleet& fleet, ExecutorId executor, std::string_view detail);
void note_alive(Fleet& fleet, const Executor& executor);

// Success is 0, no code is -1, and any other is kept as far as it fits.
std::int16_t exit_code_for(std::int64_t code);
// `message` may be any bytes.
Text seal_message(std::string_view message);
void submit_result(Fleet& fleet, const event::Reported& reported, std::string_view message);

}  // namespace retick::xxl
