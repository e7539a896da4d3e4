#include "tools/cli/client/history_source.h"

namespace retick::cli {
namespace {

constexpr const char* kReading = "Reading the history";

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
  Result<History> history = History::open(data, [bar = source.progress_](std::uint64_t done, std::uint64_t total) {
    if (*bar) (*bar)->show(done, total);
  });
  if (!history && !std::filesystem::is_regular_file(data) && folder_address(data).empty()) {
    return fail("{}; name a server's data folder with --data DIR, or a server with --server URL",
                history.error().message);
  }
  RETICK_TRY(history);
  source.history_ = std::move(*history);
  return source;
}

template <typename Query>
Outcome<Object> HistorySource::ask(Answer<Object> (History::*method)(const Query&) const, const QueryFields& fields) {
  RETICK_LET(query, answered(Query::parse(fields, now())));
  progress_->emplace(kReading);
  Answer<Object> answer = (*history_.*method)(query);
  progress_->reset();
  return answered(std::move(answer));
}

Outcome<Object> HistorySource::runs(const QueryFields& fields) {
  return client_ ? client_->get(api_path({"runs"}, fields)) : ask(&History::runs, fields);
}

Outcome<Object> HistorySource::run(std::uint64_t id) {
  if (client_) return client_->get(api_path({"runs", std::to_string(id)}));
  progress_->emplace(kReading);
  Answer<Object> answer = history_->run(RunId{id});
  progress_->reset();
  return answered(std::move(answer));
}

Outcome<Object> HistorySource::audit(const QueryFields& fields) {
  return client_ ? client_->get(api_path({"audit"}, fields)) : ask(&History::audit, fields);
}

Outcome<Object> HistorySource::digest(const QueryFields& fields) {
  return client_ ? client_->get(api_path({"audit", "digest"}, fields)) : ask(&History::digest, fields);
}

Outcome<Object> HistorySource::missed(const QueryFields& fields) {
  return client_ ? client_->get(api_path({"missed"}, fields)) : ask(&History::missed, fields);
}

Outcome<Object> HistorySource::why(const std::string& job, QueryFields fields) {
  if (client_) return client_->get(api_path({"jobs", job, "why"}, fields));
  fields.emplace_back("job", job);
  return ask(&History::why, fields);
}

Outcome<Object> HistorySource::slots(const std::string& job, QueryFields fields) {
  if (client_) return client_->get(api_path({"jobs", job, "why"}, fields));
  fields.emplace_back("job", job);
  return ask(&History::slots, fields);
}

std::string HistorySource::zone_of(const std::string& job) {
  // Unlike the list of jobs, `why` also knows those that were removed.
  return text_at(why(job, {{"at", "now"}}).value_or(Object()), "zone");
}

}  // namespace retick::cli
