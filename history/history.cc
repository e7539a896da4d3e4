#include "history/history.h"

#include <boost/json/value.hpp>

#include "history/answers.h"

namespace retick {

using namespace history;

struct History::Parts {
  Parts(const Journal& of, HistoryProgress listener) : journal(of), index(of), progress(std::move(listener)) {}

  template <typename T, typename... Parameters>
  Answer<T> ask(T (*answer)(const Reading&, Parameters...), std::type_identity_t<Parameters>... arguments) {
    Result<Index> current = index.current();
    if (!current) return std::unexpected(QueryError{.message = current.error().message});
    try {
      return answer(Reading(journal, std::move(*current)), arguments...);
    } catch (const QueryFailed& failed) {
      return std::unexpected(failed.error);
    }
  }

  Journal journal;
  IndexCache index;
  HistoryProgress progress;
};

History::History(const Journal& journal, HistoryProgress progress)
    : parts_(std::make_unique<Parts>(journal, std::move(progress))) {}
History::History(History&&) noexcept = default;
History& History::operator=(History&&) noexcept = default;
History::~History() = default;

Result<History> History::open(const std::filesystem::path& data, HistoryProgress progress) {
  const Result<Journal> journal = Journal::open(data);
  RETICK_TRY(journal);
  return History(*journal, std::move(progress));
}

Answer<JsonObject> History::runs(const RunsQuery& query) const { return parts_->ask(answer_runs, query); }
Answer<JsonObject> History::run(RunId id) const { return parts_->ask(answer_run, id); }
Answer<RunOutput> History::output(RunId id) const { return parts_->ask(answer_output, id); }
Answer<JsonObject> History::audit(const AuditQuery& query) const { return parts_->ask(answer_audit, query); }
Answer<JsonObject> History::why(const WhyQuery& query) const { return parts_->ask(answer_why, query); }

Answer<JsonObject> History::activity(Instant since, Instant until) const {
  return parts_->ask(answer_activity, since, until);
}

}  // namespace retick
