// The read side: what ran, what happened and why, answered from the durable journal alone.
//
// Every call may read the disk, so none belongs on the event loop. Any number of threads may ask one History at once.
// Each answer is of the journal as it stood when the call began. The index only saves time: whether it is missing,
// behind, damaged or another journal's, the answers are the same.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "base/result.h"
#include "history/json_fwd.h"
#include "history/query.h"
#include "journal/journal.h"

namespace retick {

// Where a run's output can be had.
struct RunOutput {
  ExecutorId executor{};  // None unless it was sent to one.
  bool closed = false;
  std::string tail;        // The last bytes of the output, as its report has them.
  std::uint64_t size = 0;  // Of all the output, which ends with the tail.
};

class History {
 public:
  explicit History(const Journal& journal);
  // Whether or not a server is running on the folder. It writes nothing.
  static Result<History> open(const std::filesystem::path& data);

  History(History&&) noexcept;
  History& operator=(History&&) noexcept;
  ~History();

  // {"items": [...], "next": a cursor or null}, newest first.
  Answer<JsonObject> runs(const RunsQuery& query) const;
  Answer<JsonObject> run(RunId id) const;
  Answer<RunOutput> output(RunId id) const;

  // {"items": [{"minute", "opened", "succeeded", "unsuccessful", "skipped"}]}, for each minute that has any of them.
  Answer<JsonObject> activity(Instant since, Instant until) const;

  // {"items": [...], "next": a cursor or null, "follow": the cursor at which later events will be}, oldest first.
  Answer<JsonObject> audit(const AuditQuery& query) const;

  // {"job", "due", "zone", "outcome", "reason", "message", "runs", "events"}.
  Answer<JsonObject> why(const WhyQuery& query) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace retick
