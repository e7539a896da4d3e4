#include "server/sessions/greeting.h"

#include <algorithm>

#include "base/utf8.h"
#include "engine/rules/outcome.h"

namespace retick {
namespace {

constexpr std::size_t kNameBytesMax = 200;
constexpr std::size_t kExecutorsMax = 100'000;

Reason finding_for(const State& state, const Run& run, const Executor& executor, const wire::Hello& hello) {
  if (run.dispatch < state.restored) return Reason::restored;
  const bool same_process = hello.incarnation() == executor.incarnation;
  const bool same_journal = hello.journal() == state.journal;
  // A process holds every run that it started until the result is durable here, which would have closed the run.
  const bool would_hold_it = same_process && (same_journal || hello.journal() == 0);
  const bool above_mark =
      same_journal && hello.mark_incarnation() == executor.incarnation && run.dispatch > hello.mark();
  if (run.unanswered() && (would_hold_it || above_mark)) return Reason::not_received;
  return same_process ? Reason::executor_forgot : Reason::executor_restarted;
}

}  // namespace

std::expected<const Group*, Rejection> check_hello(const State& state, const wire::Hello& hello, GroupId allowed) {
  const auto reject = [](std::string message, bool retry = false) {
    return std::unexpected(Rejection{std::move(message), retry});
  };
  const std::string_view name = view(hello.name());
  if (name.empty() || name.size() > kNameBytesMax || printable(name) != name) {
    return reject(
        fmt::format("an executor's name is 1 to {} bytes of UTF-8 with no control characters", kNameBytesMax));
  }
  if (hello.incarnation() == 0 || hello.capacity() == 0) return reject("the Hello lacks an incarnation or a capacity");

  const std::string group_name = printable(cut_utf8(view(hello.group()), kNameBytesMax));
  const Group* group = state.find_group(view(hello.group()));
  if (allowed != GroupId::none && (group == nullptr || group->id != allowed)) {
    return reject(fmt::format("this token is not for the group '{0}'; `retick group token {0}` makes one", group_name));
  }
  if (group == nullptr)
    return reject(fmt::format("there is no group '{0}'; `retick group add {0}` adds it", group_name));

  if (group->xxl) return reject(fmt::format("the group '{}' is for XXL-JOB executors; use another", group_name));

  const Executor* known = state.find_executor(group->id, name);
  if (known == nullptr && state.executors.size() >= kExecutorsMax) {
    return reject(fmt::format("the server already knows {} executors; use names that last", kExecutorsMax), true);
  }
  if (known != nullptr && known->presence == event::Presence::connected && known->incarnation != hello.incarnation()) {
    return reject(fmt::format("another executor named '{}' is connected from {}; give each its own name with --name",
                              name, known->peer),
                  true);
  }
  return group;
}

void reconcile(Scheduler& scheduler, const Executor& executor, const wire::Hello& hello) {
  const State& state = scheduler.state();
  std::vector<RunId> held = copy_of(hello.journal() == state.journal ? hello.held() : nullptr);
  std::ranges::sort(held);
  for (const RunId id : scheduler.engine().runs_on(executor.id)) {
    const Run& run = state.runs[id];
    if (!std::ranges::binary_search(held, id)) {
      scheduler.submit(Event::of(event::Traced(id, run.job, finding_for(state, run, executor, hello))));
    } else if (run.unanswered()) {
      scheduler.submit(Event::of(event::Acknowledged(id, run.job, 0)));
    }
  }
}

bool is_unwanted(const State& state, const DispatchOrder& order) {
  const Run* run = state.runs.find(order.run);
  return run != nullptr && rules::cancelled_by(state, *run) != Reason::none;
}

void report_unsent(Scheduler& scheduler, const DispatchOrder& order, Reason finding) {
  scheduler.begin_inputs();
  const Run* run = scheduler.state().runs.find(order.run);
  if (run == nullptr || !run->unanswered() || run->dispatch != order.number) return;
  scheduler.submit(Event::of(event::Traced(order.run, order.job, finding)));
}

}  // namespace retick
