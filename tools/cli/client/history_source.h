// The history, from the data folder itself unless a server is named. Both give the same answers.
#pragma once

#include <optional>
#include <string>

#include "history/history.h"
#include "tools/cli/client/client.h"

namespace retick::cli {

class HistorySource {
 public:
  static Outcome<HistorySource> open(const Arguments& arguments);

  Outcome<Object> runs(const QueryFields& fields);
  Outcome<Object> run(std::uint64_t id);
  Outcome<Object> audit(const QueryFields& fields);
  Outcome<Object> why(const std::string& job, QueryFields fields);

  // Empty if the history knows no such job.
  std::string zone_of(const std::string& job);

 private:
  std::optional<Client> client_;  // One of the two.
  std::optional<History> history_;
};

}  // namespace retick::cli
