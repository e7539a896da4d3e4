#include "history/history.h"

#include <boost/json/value.hpp>

#include "history/answers.h"

namespace retick {

using namespace history;

struct History::Parts {
  Parts(const Journal& of, HistoryProgress progress) : journal(of), index(of), watch{std::move(progress)} {}

  Journal journal;
  IndexCache index;
  Watch watch;
  bool is_copy = false;
  KeptMissedList missed;
};

// A prune takes batches from under a reader, which then begins again from the new base.
template <typename T, typename... Parameters>
Answer<T> History::ask(T (*answer)(const Reading&, Parameters...),
                       std::type_identity_t<Parameters>... arguments) const {
  auto& [journal, index, watch, is_copy, kept_missed] = *parts_;
  constexpr int kAttemptsMax = 4;
  for (int attempt = 1;; ++attempt) {
    const Result<JournalStart> start = journal.start();
    try {
      Result<Index> current = index.current(watch);
      if (!current) throw QueryFailed{{.message = current.error().message}};
      return answer(Reading(journal, std::move(*current), watch, is_copy, groups_ ? &*groups_ : nullptr), arguments...);
    } catch (const QueryFailed& failed) {
      const bool was_pruned =
          failed.error.kind == QueryError::Kind::damaged && start && journal.start().value_or(*start) != *start;
      if (!was_pruned || attempt == kAttemptsMax) return std::unexpected(failed.error);
    }
  }
}

History::History(const Journal& journal, HistoryProgress progress)
    : parts_(std::make_shared<Parts>(journal, std::move(progress))) {}
History::History(std::shared_ptr<Parts> parts, std::vector<GroupId> groups)
    : parts_(std::move(parts)), groups_(std::move(groups)) {}
History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

Result<History> History::open(const std::filesystem::path& data, HistoryProgress progress) {
  const Result<Journal> journal = Journal::open(data);
  RETICK_TRY(journal);
  History history(*journal, std::move(progress));
  history.parts_->is_copy = journal->folder().empty() || is_backup(data);
  return history;
}

History History::confined_to(std::vector<GroupId> groups) const {
  std::ranges::sort(groups);
  return {parts_, std::move(groups)};
}

Answer<JsonObject> History::runs(const RunsQuery& query) const { return ask(answer_runs, query); }
Answer<JsonObject> History::run(RunId id) const { return ask(answer_run, id); }
Answer<RunOutput> History::output(RunId id) const { return ask(answer_output, id); }
Answer<JsonObject> History::audit(const AuditQuery& query) const { return ask(answer_audit, query); }
Answer<JsonObject> History::why(const WhyQuery& query) const { return ask(answer_why, query); }
Answer<JsonObject> History::slots(const SlotsQuery& query) const { return ask(answer_slots, query); }
Answer<JsonObject> History::missed(const MissedQuery& query) const {
  return ask(answer_missed, query, groups_, parts_->missed);
}
Answer<JsonObject> History::digest(const DigestQuery& query) const { return ask(answer_digest, query); }
void History::stop() { parts_->watch.stopped = true; }

Answer<RunPage> History::group_runs(const RunPageQuery& query) const { return ask(answer_group_runs, query); }
Answer<GroupId> History::group_of(RunId id) const { return ask(answer_group_of, id); }

Answer<std::vector<MinuteOfRuns>> History::group_activity(const GroupRuns& runs) const {
  return ask(answer_group_activity, runs);
}

Answer<std::vector<JobTimes>> History::job_times(const std::vector<JobId>& jobs) const {
  return ask(answer_job_times, jobs);
}

Answer<std::vector<SentRun>> History::sent_runs(std::span<const RunId> ids) const { return ask(answer_sent_runs, ids); }

Answer<JsonObject> History::activity(Instant since, Instant until) const { return ask(answer_activity, since, until); }

}  // namespace retick
