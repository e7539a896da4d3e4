// The read side: what ran, what happened and why, answered from the durable journal alone.
//
// Every call may read the disk, so none belongs on the event loop. Any number of threads may ask one History at once.
// Each answer is of the journal as it stood when the call began. The index only saves time: whether it is missing,
// behind, damaged or another journal's, the answers are the same. docs/history.md lists the keys and codes of each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "history/group_runs.h"
#include "history/json_fwd.h"
#include "history/query.h"
#include "history/sent_run.h"
#include "journal/journal.h"

namespace retick {
namespace history {
class Reading;
}

// Where a run's output can be had.
struct RunOutput {
  ExecutorId executor{};  // None unless it was sent to one.
  bool closed = false;
  std::string tail;        // The last bytes of the output, as its report has them.
  std::uint64_t size = 0;  // Of all the output, which ends with the tail.
};

// Hears, on the thread that asks, how far a long pass over the journal has got.
using HistoryProgress = std::function<void(std::uint64_t done, std::uint64_t total)>;

class History {
 public:
  explicit History(const Journal& journal, HistoryProgress progress = {});
  // A data folder, whether or not a server is running on it, a backup or an export file. It writes nothing.
  static Result<History> open(const std::filesystem::path& data, HistoryProgress progress = {});

  History(History&&) noexcept;
  History& operator=(History&&) noexcept;
  ~History();

  // The same history for one who sees only these groups. Its answers about runs, slots, jobs and events leave out all
  // else, as history/sight.h says; activity() and digest() do not.
  History confined_to(std::vector<GroupId> groups) const;

  // {"items": [...], "next": a cursor or null}, newest first.
  Answer<JsonObject> runs(const RunsQuery& query) const;
  Answer<JsonObject> run(RunId id) const;
  Answer<RunOutput> output(RunId id) const;
  // `ids` are in order, and so is the answer, which leaves out runs that are not kept or were never sent.
  Answer<std::vector<SentRun>> sent_runs(std::span<const RunId> ids) const;

  // The runs of some groups by their place in the list, newest first, and how many there are.
  Answer<RunPage> group_runs(const RunPageQuery& query) const;
  // For each minute that has any, in order. Fails if there are too many to count.
  Answer<std::vector<MinuteOfRuns>> group_activity(const GroupRuns& runs) const;
  // The one in which the run was sent, or would have been.
  Answer<GroupId> group_of(RunId id) const;
  // For each of the jobs, in the order given.
  Answer<std::vector<JobTimes>> job_times(const std::vector<JobId>& jobs) const;

  // {"items": [{"minute", "opened", "succeeded", "unsuccessful", "skipped"}]}, for each minute that has any of them.
  Answer<JsonObject> activity(Instant since, Instant until) const;

  // {"items": [...], "next": a cursor or null, "follow": the cursor at which later events will be}, oldest first.
  Answer<JsonObject> audit(const AuditQuery& query) const;

  // {"line", "first", "last", "since", "until", "sha256"}. With a line to check, also "matches".
  Answer<JsonObject> digest(const DigestQuery& query) const;

  // {"job", "due", "zone", "outcome", "reason", "message", "advice", "stages", "runs", "events"}.
  Answer<JsonObject> why(const WhyQuery& query) const;

  // {"job", "zone", "since", "until", "items": [...], "next": a cursor or null}, oldest first. An item is a stretch of
  // slots with one fate: {"first", "last", "count", "outcome", "reason", "message", "advice", "run"}.
  Answer<JsonObject> slots(const SlotsQuery& query) const;

  // {"zone", "since", "until", "reasons": [...], "items": [...], "next": a cursor or null}, oldest first. An item is a
  // stretch of one job's slots that did not run: {"job", "first", "last", "count", "reason", "fault", "message"}.
  Answer<JsonObject> missed(const MissedQuery& query) const;

  // Makes every question fail soon, those being answered and those to come. Any thread may call it.
  void stop();

 private:
  struct Parts;
  History(std::shared_ptr<Parts> parts, std::vector<GroupId> groups);
  template <typename T, typename... Parameters>
  Answer<T> ask(T (*answer)(const history::Reading&, Parameters...),
                std::type_identity_t<Parameters>... arguments) const;

  std::shared_ptr<Parts> parts_;
  std::optional<std::vector<GroupId>> groups_;
};

}  // namespace retick
