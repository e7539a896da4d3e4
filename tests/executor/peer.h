// The server's end of one connection, as a script: it sends what the test says, and keeps all that it hears.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/executor.h"
#include "schemas/job_generated.h"
#include "schemas/wire_generated.h"
#include "transport/link.h"

namespace retick {

using Ids = std::vector<std::uint64_t>;

struct Job {
  std::uint64_t run = 0;
  Bytes action;
  std::optional<std::string> param;
  std::int64_t timeout_ms = 0;
  std::vector<ParentResult> parents;
  std::uint64_t number = 0;  // 0 is the run's id.
};

Bytes action_of(ActionKind kind, std::string source, Language language = Language::shell);
inline Bytes handler(std::string name) { return action_of(ActionKind::handler, std::move(name)); }
inline Bytes shell(std::string command) { return action_of(ActionKind::shell, std::move(command)); }

struct HeardHello {
  std::string name;
  std::string group;
  std::uint64_t incarnation = 0;
  std::uint64_t connection = 0;
  std::uint32_t capacity = 0;
  bool leaving = false;
  std::uint64_t journal = 0;
  Ids held;
  std::uint64_t mark_incarnation = 0;
  std::uint64_t mark = 0;
};

struct HeardResult {
  Status status = Status::none;
  int exit_code = 0;
  std::uint32_t duration_ms = 0;
  std::string message;
  std::string tail;
  std::uint64_t output_size = 0;
};

struct HeardOutput {
  bool found = false;
  std::string bytes;
  std::uint64_t size = 0;
  bool ended = false;
};

class Peer final : private Link::Handler {
 public:
  static constexpr std::uint64_t kJournal = 77;

  explicit Peer(std::unique_ptr<Link> link) : link_(std::move(link)) { link_->start(*this); }

  void welcome(std::uint64_t journal = kJournal, std::uint64_t mark = 0, std::uint32_t heartbeat_ms = 600'000);
  void refuse(const std::string& message, bool retry);
  // Each is attempt 2 of shard 1 of 3 of the job "payroll", due at 2027-03-01T00:00:00+08:00.
  void dispatch(const std::vector<Job>& jobs);
  void settle(const Ids& runs);
  void stop(std::uint64_t run, Reason reason = Reason::killed);
  void read(std::uint64_t request, std::uint64_t run, std::uint64_t offset);
  void release();
  void send(ByteView frame) { link_->send(frame); }
  void hang_up() { link_.reset(); }

  std::optional<HeardHello> hello;
  Ids accepted;
  std::map<std::uint64_t, HeardResult> results;
  std::map<std::uint64_t, std::pair<int, std::string>> progress;
  std::map<std::uint64_t, HeardOutput> outputs;  // By request.
  bool leaving = false;
  bool closed = false;
  std::size_t updates = 0;
  std::size_t frame_size_max = 0;

 private:
  void on_frame(ByteView frame) override;
  void on_closed(std::string_view /*reason*/) override { closed = true; }
  void hear(const wire::Update& update);
  void send_orders(flatbuffers::Offset<wire::Orders> orders);
  void finish(flatbuffers::Offset<wire::Downstream> frame);

  std::unique_ptr<Link> link_;
  flatbuffers::FlatBufferBuilder builder_;
};

}  // namespace retick
