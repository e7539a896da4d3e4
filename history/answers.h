// What History does for each question, once it has a Reading. These throw QueryFailed.
#pragma once

#include <atomic>
#include <memory>

#include "history/history.h"
#include "history/reading.h"

namespace retick::history {

// A page ends early once the users' texts in it come to this much.
inline constexpr std::size_t kPageTextMax = 16U << 20U;

// None is all of them.
using SeenGroups = std::optional<std::vector<GroupId>>;

// Any page of `missed` takes working out the whole list, so the list that is being paged through waits here.
class MissedList;
using KeptMissedList = std::atomic<std::shared_ptr<MissedList>>;

// When the base is from, or null if nothing was pruned.
boost::json::value kept_since_json(const Reading& reading);

JsonObject answer_runs(const Reading& reading, const RunsQuery& query);
JsonObject answer_run(const Reading& reading, RunId id);
RunOutput answer_output(const Reading& reading, RunId id);
RunPage answer_group_runs(const Reading& reading, const RunPageQuery& query);
std::vector<MinuteOfRuns> answer_group_activity(const Reading& reading, const GroupRuns& runs);
GroupId answer_group_of(const Reading& reading, RunId id);
std::vector<JobTimes> answer_job_times(const Reading& reading, const std::vector<JobId>& jobs);
std::vector<SentRun> answer_sent_runs(const Reading& reading, std::span<const RunId> ids);
JsonObject answer_activity(const Reading& reading, Instant since, Instant until);
JsonObject answer_audit(const Reading& reading, const AuditQuery& query);
JsonObject answer_why(const Reading& reading, const WhyQuery& query);
JsonObject answer_slots(const Reading& reading, const SlotsQuery& query);
JsonObject answer_missed(const Reading& reading, const MissedQuery& query, const SeenGroups& seen,
                         KeptMissedList& kept);
JsonObject answer_digest(const Reading& reading, const DigestQuery& query);

}  // namespace retick::history
