#include "tools/cli/client/history_source.h"

namespace retick::cli {
namespace {

template <typename T>
Outcome<T> answered(Answer<T> answer) {
  if (answer) return std::move(*answer);
  if (answer.error().kind == QueryError::Kind::bad_field) {
    return misuse(answer.error().field, "{}", answer.error().message);
  }
  return fail("{}", answer.error().message);
}

}  // namespace

Outcome<HistorySource> HistorySource::open(const Arguments& arguments) {
  HistorySource source;
  if (arguments.has("server")) {
    RETICK_LET(client, Client::open(arguments));
    source.client_ = std::move(client);
    return source;
  }
  RETICK_LET(data, data_folder(arguments));
  Result<History> history = History::open(data);
  if (!history && folder_address(data).empty()) {
    return fail("{}; name a server's data folder with --data DIR, or a server with --server URL",
                history.error().message);
  }
  RETICK_TRY(history);
  source.history_ = std::move(*history);
  return source;
}

Outcome<Object> HistorySource::runs(const QueryFields& fields) {
  if (client_) return client_->get(api_path({"runs"}, fields));
  RETICK_LET(query, answered(RunsQuery::parse(fields, now())));
  return answered(history_->runs(query));
}

Outcome<Object> HistorySource::run(std::uint64_t id) {
  if (client_) return client_->get(api_path({"runs", std::to_string(id)}));
  return answered(history_->run(RunId{id}));
}

Outcome<Object> HistorySource::audit(const QueryFields& fields) {
  if (client_) return client_->get(api_path({"audit"}, fields));
  RETICK_LET(query, answered(AuditQuery::parse(fields, now())));
  return answered(history_->audit(query));
}

Outcome<Object> HistorySource::why(const std::string& job, QueryFields fields) {
  if (client_) return client_->get(api_path({"jobs", job, "why"}, fields));
  fields.emplace_back("job", job);
  RETICK_LET(query, answered(WhyQuery::parse(fields, now())));
  return answered(history_->why(query));
}

std::string HistorySource::zone_of(const std::string& job) {
  // Unlike the list of jobs, `why` also knows those that were removed.
  return text_at(why(job, {{"at", "now"}}).value_or(Object()), "zone");
}

}  // namespace retick::cli
