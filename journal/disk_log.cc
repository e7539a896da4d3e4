#include "journal/disk_log.h"

#include <pthread.h>

namespace retick {

DiskLog::DiskLog(JournalWriter writer, Post post)
    : writer_(std::move(writer)), post_(std::move(post)), thread_([this] { run(); }) {}

DiskLog::~DiskLog() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void DiskLog::append(std::uint64_t epoch, Seq expected_seq, Commit commit, Done done) {
  {
    const std::scoped_lock lock(mutex_);
    RETICK_CHECK(!request_);
    request_ = Request{epoch, expected_seq, std::move(commit), std::move(done)};
  }
  changed_.notify_one();  // Outside the lock, or the writer would wake only to wait for it.
}

std::optional<DiskLog::Request> DiskLog::await_request() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return request_ || closing_; });
  return std::exchange(request_, std::nullopt);
}

void DiskLog::run() {
  pthread_setname_np(pthread_self(), "retick-journal");
  while (std::optional<Request> request = await_request()) {
    Result<> result = writer_.append(request->epoch, request->expected_seq, request->commit);
    post_([done = std::move(request->done), result = std::move(result)]() mutable { done(std::move(result)); });
  }
}

}  // namespace retick
