// The centre's side of XXL-JOB's executor protocol: turns registrations, replies and callbacks into inputs, and durable
// orders into calls. A run that may have reached an executor is never sent again.
//
// It sees the network only as an http::Client, and the time only as a Clock. Call it from the Scheduler's thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/sent_run.h"
#include "server/commands/refusal.h"
#include "server/sessions/executor_sessions.h"
#include "server/xxl/options.h"

namespace retick::http {
class Client;
}

namespace retick::xxl {

// Where the secrets are. Each executor has an account, and is sent no secret but that account's.
class Keyring {
 public:
  virtual ~Keyring() = default;

  // Empty for kNoTokenAccount, and none once the account no longer opens the group. Valid until a token changes.
  virtual std::optional<std::string_view> secret_of(std::string_view account, GroupId group) const = 0;
  // The account under which a group's typed addresses are called.
  virtual std::string_view account_for_typed(GroupId group) const = 0;
};

// What the durable journal says of runs that have closed.
class Archive {
 public:
  using Done = std::move_only_function<void(Result<std::vector<SentRun>>)>;

  virtual ~Archive() = default;

  // `runs` are in order, and so is the answer, which leaves out those that are not kept or were never sent.
  virtual void look_up(std::vector<RunId> runs, Done done) = 0;
};

// What a request's token is good for.
struct Pass {
  std::string account;
  GroupId group{};  // None is every XXL-JOB group, and new ones.
};

struct Sender {
  std::vector<Pass> passes;  // The first that fits a group is used for it.
  std::string host;
};

struct Registration {
  std::string app;
  std::string address;
  bool names_app = false;  // It came with the header XXL-JOB-APPNAME, as those that expect /trigger do.
};

struct Callback {
  RunId run{};
  std::int64_t code = 0;  // 200 is success; 0 means that it had none.
  std::string message;    // Any bytes.
};

// Some lines of a run's log, which only its executor has.
struct LogPage {
  std::string text;          // Untrusted, and may hold HTML. Empty if there is nothing new.
  std::int64_t to_line = 0;  // Go on from the line after this one.
  bool ended = false;        // The run has closed, and there are no more lines.
};

class Gateway {
 public:
  // Called when the outcome is durable, or with a refusal. After a failed commit it may never be called.
  using Done = std::move_only_function<void(Admitted<>)>;
  // The error says why there is no log: the run was not sent, or its executor has no such file or does not answer.
  using LogDone = std::move_only_function<void(Result<LogPage>)>;
  using OutputDone = std::move_only_function<void(Result<OutputPiece>)>;

  // Of the options it uses `timeout` and `expiry`. All but those must outlive it.
  Gateway(Scheduler& scheduler, const Clock& clock, http::Client& client, const Keyring& keyring, Archive& archive,
          const Options& options);
  ~Gateway();

  // Call it once, after Scheduler::start(). It calls the executors that the journal knows. Those of the
  // `former_accounts`, whose secrets are no longer what they registered with, must register again.
  void start(std::span<const std::string_view> former_accounts = {});
  // Gives back the runs that were not sent, and waits for the replies to those that were. Stop the Scheduler in `done`.
  void stop(Scheduler::Effect done);

  // Takes what is for XXL-JOB groups out of the orders. Give the rest to ExecutorSessions.
  void release(Orders& orders, Micros held);
  // Call every kKeepAliveInterval: probes executors and open runs.
  void keep_alive();
  static constexpr Millis kKeepAliveInterval = ExecutorSessions::kKeepAliveInterval;

  // /api/registry, /api/registryRemove and /api/callback.
  void enrol(const Sender& sender, const Registration& registration, Done done);
  void withdraw(const Sender& sender, const Registration& registration, Done done);
  void report(Sender sender, std::vector<Callback> callbacks, Done done);
  // Logs that such a request was refused, at a bounded rate.
  void log_refusal(std::string_view host, std::string_view endpoint, std::string_view cause);

  // Whether it is an executor of an XXL-JOB group.
  bool serves(ExecutorId executor) const;
  // Of a run that is open or closed. Lines count from 1. Either may call `done` at once.
  void read_log(RunId run, std::int64_t from_line, LogDone done);
  void read_output(RunId run, std::uint64_t offset, OutputDone done);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace retick::xxl
