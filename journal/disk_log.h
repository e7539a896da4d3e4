// The Log of a single server: commits to the local journal on a thread of its own, while the loop goes on.
//
//   auto writer = JournalWriter::open(data);
//   const Journal journal = writer->journal();  // For recover(), side_records() and the history.
//   DiskLog log(std::move(*writer), [&](auto task) { loop.post(std::move(task)); });
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "journal/log.h"
#include "journal/writer.h"

namespace retick {

class DiskLog final : public Log {
 public:
  // Called on the writer's thread; runs the task on the thread that appends.
  using Post = std::function<void(std::move_only_function<void()>)>;

  DiskLog(JournalWriter writer, Post post);
  // Waits for the append in flight, whose `done` is still posted.
  ~DiskLog() override;

  void append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) override;

 private:
  struct Request {
    std::uint64_t epoch = 0;
    Seq expected_seq = 0;
    Commit commit;
    Done done;
  };

  std::optional<Request> await_request();
  void run();

  JournalWriter writer_;
  Post post_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Request> request_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace retick
