// All requests to one executor: its runs, in order, and the errands that go before them.
//
// A job has one request in flight there at a time. So its runs arrive in order, and a kill, which hits all of a job,
// neither overtakes the run that it is for nor falls on the next.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/xxl/executors/inputs.h"
#include "server/xxl/executors/reading.h"
#include "transport/http/client.h"

namespace retick::xxl {

class Health;

// A request that is not a run.
struct Errand {
  std::string_view path;
  JobId job{};  // None if it need not take turns with a job's other requests.
  // Called just before it is written. With no body the errand is dropped, and `done` is not called.
  std::move_only_function<std::optional<std::string>()> body;
  std::move_only_function<void(const Reply&, std::string_view body)> done;
  std::size_t reply_size_max = http::Post().reply_size_max;
};

class Line final : private http::Pool::Owner {
 public:
  Line(Fleet& fleet, ExecutorId executor, const ServerUrl& url, Health& health);

  // Takes up the secret of the executor's account. False if there is none, and nothing is sent then.
  bool authorise();
  bool refuses_token() const { return refuses_token_; }
  // Forgets what it has learnt of the executor's dialect.
  void reset_dialect();

  // It leaves after wake(), or is given back to the engine: at once if it is not wanted, or at the `deadline`.
  void enqueue(DispatchOrder&& order, Micros deadline);
  void wake() { pool_->wake(); }
  // Also submits the answers that it has held back.
  void give_back_unwanted();
  bool has_runs_in_flight() const { return !sent_.empty(); }

  void ask(Errand errand);
  std::size_t errands() const { return errands_.size(); }
  // Cuts its connections, and fails its errands. It cannot be used after that.
  void close(std::string_view cause);

 private:
  struct Parcel {
    DispatchOrder order;
    Micros deadline{};
    bool must_ask = false;    // Its route wants a /beat or an /idleBeat first.
    bool second_try = false;  // The executor did not know the other path.
    bool as_trigger = false;
    std::uint64_t request = 0;
    Micros written{};
  };

  std::size_t waiting() const override;
  std::optional<http::Post> take() override;
  void on_reply(std::uint64_t id, int status, std::string_view body) override;
  void on_no_answer(std::uint64_t id, const http::NoAnswer& failure) override;
  void on_unreachable(std::string_view cause) override;

  bool is_free(JobId job) const;
  bool stays(const Parcel& parcel, Micros now);
  std::optional<http::Post> take_errand();
  http::Post write(Parcel& parcel, Micros now);
  void finish(std::uint64_t id, const Reply& reply, std::string_view body);
  void fail_errands(std::string_view cause);

  void weigh_question(Parcel& parcel, const Reply& reply);
  void weigh_dispatch(Parcel& parcel, const Reply& reply);
  void put_back(Parcel& parcel);
  void acknowledge(const Parcel& parcel);
  void refuse(const Parcel& parcel, const Reply& reply);
  void submit_answers();
  bool awaits_answer(RunId run, Seq number);

  Fleet& fleet_;
  const ExecutorId executor_;
  Health& health_;

  bool authorised_ = false;
  std::string secret_;
  std::string app_;
  bool refuses_token_ = false;  // In its last reply.
  bool uses_trigger_ = false;
  int token_refusals_ = 0;  // How often a run has taken it out of use since one was accepted.

  std::deque<Parcel> queue_;
  std::deque<Errand> errands_;
  std::vector<Parcel> sent_;
  std::vector<std::pair<std::uint64_t, Errand>> asked_;
  std::vector<std::pair<Seq, event::Acknowledged>> answers_;  // Not yet submitted, each with its dispatch's number.
  Micros first_answer_{};
  std::vector<JobId> busy_jobs_;
  std::uint64_t last_request_ = 0;
  std::unique_ptr<http::Pool> pool_;
};

}  // namespace retick::xxl
