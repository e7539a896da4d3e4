// The history, from the data folder itself unless a server is named. Both give the same answers.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "history/history.h"
#include "tools/cli/client/client.h"
#include "tools/cli/framework/progress.h"

namespace retick::cli {

class HistorySource {
 public:
  static Outcome<HistorySource> open(const Arguments& arguments);

  Outcome<Object> runs(const QueryFields& fields);
  Outcome<Object> run(std::uint64_t id);
  Outcome<Object> audit(const QueryFields& fields);
  Outcome<Object> digest(const QueryFields& fields);
  Outcome<Object> missed(const QueryFields& fields);
  Outcome<Object> why(const std::string& job, QueryFields fields);
  Outcome<Object> slots(const std::string& job, QueryFields fields);

  // Empty if the history knows no such job.
  std::string zone_of(const std::string& job);

 private:
  template <typename Query>
  Outcome<Object> ask(Answer<Object> (History::*method)(const Query&) const, const QueryFields& fields);

  // It exists while a question to the folder is being answered.
  std::shared_ptr<std::optional<ProgressBar>> progress_ = std::make_shared<std::optional<ProgressBar>>();
  std::optional<Client> client_;  // One of the two.
  std::optional<History> history_;
};

}  // namespace retick::cli
