#include "server/xxl/executors/line.h"

#include <algorithm>

#include "server/sessions/frames.h"
#include "server/sessions/greeting.h"
#include "server/xxl/executors/health.h"
#include "server/xxl/executors/requests.h"

namespace retick::xxl {
namespace {

constexpr std::size_t kConnectionsMax = 8;
constexpr Millis kAnswerDelayMax{20};
// Past this, its /beat evidently passes with a token that /run refuses, and giving runs back would never end.
constexpr int kTokenRefusalsMax = 3;

bool is_unanswered(const Run* run, Seq number) {
  return run != nullptr && run->unanswered() && run->dispatch == number;
}

// The system call for one request is time enough to fetch what the next one reads.
void prefetch(const State& state, const DispatchOrder& order) {
  __builtin_prefetch(state.runs.find(order.run));
  __builtin_prefetch(order.spec.data());
  __builtin_prefetch(order.spec.data() + 64);
}

}  // namespace

Line::Line(Fleet& fleet, ExecutorId executor, const ServerUrl& url, Health& health)
    : fleet_(fleet),
      executor_(executor),
      health_(health),
      pool_(fleet.client.open(url, *this, {.connections_max = kConnectionsMax, .connect_timeout = fleet.timeout})) {
  reset_dialect();
}

bool Line::authorise() {
  const Executor* row = fleet_.state().executors.find(executor_);
  const auto secret = row != nullptr ? fleet_.keyring.secret_of(row->account, row->group) : std::nullopt;
  if (!secret) {
    authorised_ = false;
    return false;
  }
  const std::string& app = fleet_.state().groups[row->group].xxl->app;
  if (authorised_ && secret_ == *secret && app_ == app) return true;
  secret_ = *secret;
  app_ = app;
  http::Pairs headers{{"Content-Type", "application/json;charset=UTF-8"}, {"XXL-JOB-APPNAME", app_}};
  if (!secret_.empty()) headers.emplace_back("XXL-JOB-ACCESS-TOKEN", secret_);
  authorised_ = pool_->set_headers(headers).has_value();
  return authorised_;
}

void Line::reset_dialect() { uses_trigger_ = fleet_.state().executors[executor_].version == kTriggerVersion; }

void Line::enqueue(DispatchOrder&& order, Micros deadline) {
  const Route route = spec_of(order).route();
  queue_.push_back({std::move(order), deadline, route == Route::failover || route == Route::busyover});
}

// Gives it back to the engine unless it may still be sent.
bool Line::stays(const Parcel& parcel, Micros now) {
  const State& state = fleet_.state();
  const Run* run = state.runs.find(parcel.order.run);
  if (!is_unanswered(run, parcel.order.number)) return false;
  // Only a command can have paused its job since, and most dispatches are spared the look at three more rows.
  const bool is_cancelled = fleet_.scheduler.last_command() > parcel.order.number && is_unwanted(state, parcel.order);
  const bool is_wanted =
      authorised_ && run->stop == Reason::none && state.executors[executor_].reachable() && !is_cancelled;
  if (is_wanted && now <= parcel.deadline) return true;
  report_unsent(fleet_.scheduler, parcel.order, Reason::not_received);
  return false;
}

void Line::give_back_unwanted() {
  submit_answers();
  if (queue_.empty()) return;
  const Micros now = fleet_.clock.steady();
  std::erase_if(queue_, [&](const Parcel& parcel) { return !stays(parcel, now); });
}

void Line::ask(Errand errand) {
  errands_.push_back(std::move(errand));
  if (authorise()) return wake();
  fail_errands("the token that it registered with is no longer valid");
}

void Line::fail_errands(std::string_view cause) {
  for (Errand& errand : std::exchange(errands_, {})) errand.done({.message = std::string(cause)}, {});
}

void Line::close(std::string_view cause) {
  pool_.reset();
  for (auto& [request, errand] : std::exchange(asked_, {})) errands_.push_back(std::move(errand));
  fail_errands(cause);
}

bool Line::is_free(JobId job) const { return std::ranges::find(busy_jobs_, job) == busy_jobs_.end(); }

std::size_t Line::waiting() const {
  if (!authorised_ || fleet_.scheduler.ended()) return 0;
  const std::size_t room = kConnectionsMax - sent_.size() - asked_.size();
  std::size_t count = 0;
  for (auto next = errands_.begin(); next != errands_.end() && count < room; ++next) count += is_free(next->job);
  for (auto next = queue_.begin(); next != queue_.end() && count < room; ++next) count += is_free(next->order.job);
  return count;
}

std::optional<http::Post> Line::take() {
  if (!authorised_ || fleet_.scheduler.ended()) return std::nullopt;
  if (std::optional<http::Post> post = take_errand()) return post;
  const Micros now = fleet_.clock.steady();
  for (auto next = queue_.begin(); next != queue_.end();) {
    if (!is_free(next->order.job)) {
      ++next;
    } else if (!stays(*next, now)) {
      next = queue_.erase(next);
    } else {
      busy_jobs_.push_back(next->order.job);
      sent_.push_back(std::move(*next));
      queue_.erase(next);
      if (!queue_.empty()) prefetch(fleet_.state(), queue_.front().order);
      return write(sent_.back(), now);
    }
  }
  return std::nullopt;
}

std::optional<http::Post> Line::take_errand() {
  for (auto next = errands_.begin(); next != errands_.end();) {
    if (!is_free(next->job)) {
      ++next;
      continue;
    }
    Errand errand = std::move(*next);
    next = errands_.erase(next);
    std::optional<std::string> body = errand.body();
    if (!body) continue;
    fleet_.request = std::move(*body);
    if (errand.job != JobId::none) busy_jobs_.push_back(errand.job);
    const http::Post post{++last_request_, errand.path, fleet_.request, fleet_.timeout, errand.reply_size_max};
    asked_.emplace_back(post.id, std::move(errand));
    return post;
  }
  return std::nullopt;
}

http::Post Line::write(Parcel& parcel, Micros now) {
  const DispatchOrder& order = parcel.order;
  parcel.request = ++last_request_;
  parcel.written = now;
  if (parcel.must_ask) {
    const bool asks_idle = spec_of(order).route() == Route::busyover;
    fleet_.request = asks_idle ? job_request(order.job) : "{}";
    return {parcel.request, asks_idle ? "/idleBeat" : "/beat", fleet_.request, fleet_.timeout};
  }
  parcel.as_trigger = parcel.second_try ? !parcel.as_trigger : uses_trigger_;
  write_run(fleet_.request, fleet_.state(), order);
  fleet_.scheduler.note(Event::of(event::Sent(order.number, order.number, fleet_.clock.wall().count(), executor_)));
  return {parcel.request, parcel.as_trigger ? "/trigger" : "/run", fleet_.request, fleet_.timeout};
}

void Line::on_reply(std::uint64_t id, int status, std::string_view body) { finish(id, read_reply(status, body), body); }

void Line::on_no_answer(std::uint64_t id, const http::NoAnswer& failure) {
  finish(id, {.message = std::string(failure.cause)}, {});
}

void Line::on_unreachable(std::string_view cause) {
  health_.fail(cause);
  fail_errands(cause);
}

void Line::finish(std::uint64_t id, const Reply& reply, std::string_view body) {
  refuses_token_ = reply.kind == Reply::Kind::wrong_token;
  if (const auto found = std::ranges::find(sent_, id, &Parcel::request); found != sent_.end()) {
    Parcel parcel = std::move(*found);
    if (&*found != &sent_.back()) *found = std::move(sent_.back());
    sent_.pop_back();
    std::erase(busy_jobs_, parcel.order.job);
    return parcel.must_ask ? weigh_question(parcel, reply) : weigh_dispatch(parcel, reply);
  }
  const auto found = std::ranges::find(asked_, id, [](const auto& asked) { return asked.first; });
  RETICK_CHECK(found != asked_.end());
  Errand errand = std::move(found->second);
  asked_.erase(found);
  std::erase(busy_jobs_, errand.job);
  errand.done(reply, body);
}

void Line::put_back(Parcel& parcel) {
  if (stays(parcel, fleet_.clock.steady())) queue_.push_front(std::move(parcel));
}

void Line::weigh_question(Parcel& parcel, const Reply& reply) {
  if (reply.kind == Reply::Kind::refused && spec_of(parcel.order).route() == Route::busyover) {
    return report_unsent(fleet_.scheduler, parcel.order, Reason::declined);
  }
  if (!passes_probe(reply)) health_.fail(reply.message);
  parcel.must_ask = false;
  put_back(parcel);
}

void Line::weigh_dispatch(Parcel& parcel, const Reply& reply) {
  switch (reply.kind) {
    case Reply::Kind::ok:
    case Reply::Kind::repeat:
      uses_trigger_ = parcel.as_trigger;
      token_refusals_ = 0;
      return acknowledge(parcel);
    case Reply::Kind::unclear:
      if (awaits_answer(parcel.order.run, parcel.order.number)) {
        const event::Traced finding(parcel.order.run, parcel.order.job, Reason::no_answer);
        fleet_.scheduler.submit(Event::of(finding, seal_message(reply.message).view()));
      }
      return health_.probe();
    case Reply::Kind::no_such_path:
      if (std::exchange(parcel.second_try, true)) {
        return refuse(parcel, {reply.kind, reply.code, "the executor has neither /run nor /trigger: " + reply.message});
      }
      return put_back(parcel);
    case Reply::Kind::wrong_token:
      if (token_refusals_ >= kTokenRefusalsMax) break;
      token_refusals_ += health_.fail(reply.message) ? 1 : 0;
      return put_back(parcel);
    case Reply::Kind::refused:
    case Reply::Kind::rejected:
      break;
  }
  refuse(parcel, reply);
}

// False if its callback has come first, or if it was given up meanwhile.
bool Line::awaits_answer(RunId run, Seq number) {
  fleet_.scheduler.begin_inputs();
  return is_unanswered(fleet_.state().runs.find(run), number);
}

// Each answer makes room for another run, which takes a commit. While many runs are in hand, that can wait for more.
void Line::acknowledge(const Parcel& parcel) {
  const Micros now = fleet_.clock.steady();
  const auto took_us = std::min<std::int64_t>((now - parcel.written).count(), UINT32_MAX);
  if (answers_.empty()) first_answer_ = now;
  answers_.emplace_back(parcel.order.number,
                        event::Acknowledged(parcel.order.run, parcel.order.job, static_cast<std::uint32_t>(took_us)));
  if (queue_.size() < kWindow / 4 || now - first_answer_ >= kAnswerDelayMax) submit_answers();
}

void Line::submit_answers() {
  for (const auto& [number, answer] : answers_) {
    if (awaits_answer(answer.run(), number)) fleet_.scheduler.submit(Event::of(answer));
  }
  answers_.clear();
}

void Line::refuse(const Parcel& parcel, const Reply& reply) {
  if (!awaits_answer(parcel.order.run, parcel.order.number)) return;
  const event::Reported refusal(parcel.order.run, /*started_us=*/0, parcel.order.job, executor_, /*duration_ms=*/0,
                                exit_code_for(reply.code), Status::failed);
  submit_result(fleet_, refusal, reply.message);
}

}  // namespace retick::xxl
