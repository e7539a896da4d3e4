// A journal that a test builds with the real engine, and then asks about.
#pragma once

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <gmock/gmock.h>

#include "base/time_text.h"
#include "history/history.h"
#include "history/index/index_file.h"
#include "history/indexer.h"
#include "tests/support/journal_builder.h"
#include "tests/support/temp_folder.h"

namespace retick {

using namespace std::chrono_literals;

template <typename T>
T answered(Answer<T> answer) {
  if (!answer) throw std::runtime_error(answer.error().field + ": " + answer.error().message);
  return std::move(*answer);
}

// A string as it is, and any other value as JSON.
inline std::string text(const boost::json::value& value) {
  return value.is_string() ? std::string(value.get_string()) : boost::json::serialize(value);
}

// The values of these keys, with spaces between them.
inline std::string pick(const boost::json::value& object, std::initializer_list<std::string_view> keys) {
  std::string picked;
  for (const std::string_view key : keys) picked += (picked.empty() ? "" : " ") + text(object.at(key));
  return picked;
}

inline std::vector<std::string> column(const boost::json::value& items, std::initializer_list<std::string_view> keys) {
  std::vector<std::string> rows;
  for (const boost::json::value& item : items.as_array()) rows.push_back(pick(item, keys));
  return rows;
}

class Scene : public testing::Test {
 protected:
  // A batch or two in each block.
  static constexpr std::size_t kTinyBlocks = 24;

  Scene() { journal_.start(); }

  std::filesystem::path index_path() const { return history::index_file(folder_.path()); }

  void index_all(std::size_t block_weight = kTinyBlocks) {
    Indexer indexer(journal_.journal(), block_weight);
    while (must(indexer.catch_up())) {
    }
  }

  // Every question is asked without an index and with one, and the answers must agree.
  boost::json::value ask(const std::function<Answer<JsonObject>(const History&)>& question) {
    journal_.commit();
    std::filesystem::remove(index_path());
    const JsonObject unindexed = answered(question(History(journal_.journal())));
    index_all();
    EXPECT_EQ(answered(question(History(journal_.journal()))), unindexed);
    return unindexed;
  }

  boost::json::value runs(const QueryFields& fields = {}) {
    return ask(
        [&](const History& history) { return history.runs(answered(RunsQuery::parse(fields, journal_.now()))); });
  }
  boost::json::value run(std::uint64_t id) {
    return ask([&](const History& history) { return history.run(RunId{id}); });
  }
  boost::json::value audit(const QueryFields& fields = {}) {
    return ask(
        [&](const History& history) { return history.audit(answered(AuditQuery::parse(fields, journal_.now()))); });
  }

  void pause(JobId job, bool paused, std::string_view account = "admin") {
    journal_.command([&](auto& b) { return command::CreatePauseJob(b, job, paused); }, {}, account);
  }
  void remove(JobId job, std::string_view account = "admin") {
    journal_.command([&](auto& b) { return command::CreateRemoveJob(b, job); }, {}, account);
  }
  void run_now(JobId job, const Text& param = {}) {
    journal_.command([&](auto& b) { return command::CreateRunJob(b, job); }, param, "alice");
  }
  void disconnect(ExecutorId executor) {
    journal_.command([&](auto& b) { return command::CreateDisconnectDirect(b, executor, "reset"); }, {}, "");
  }

  // Starts what has been dispatched, and ends each as `status`.
  void finish_all(Status status, const std::string& message = "") {
    journal_.commit();
    for (const DispatchOrder& order : journal_.take_dispatches()) {
      journal_.acknowledge(order);
      journal_.report(order, status, message);
    }
    journal_.commit();
  }

  static JobSpecT unscheduled(std::string name) {
    JobSpecT spec = JournalBuilder::every(std::move(name), 0s);
    spec.schedule = ScheduleKind::none;
    return spec;
  }

  TempFolder folder_;
  JournalBuilder journal_{folder_.path()};
};

}  // namespace retick
