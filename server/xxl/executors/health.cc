#include "server/xxl/executors/health.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/utf8.h"

namespace retick::xxl {
namespace {

using event::Presence;

// The pause between probes is a tenth of the time that the trouble has lasted, within these bounds.
constexpr Micros kProbePauseMin = std::chrono::seconds{1};
constexpr Micros kProbePauseMax = std::chrono::seconds{10};
// Trouble that returns sooner than this is the same trouble, so an executor that flaps is tried less and less.
constexpr Micros kRecovery = std::chrono::seconds{60};
// How often the journal hears that the error is now another.
constexpr Micros kTroubleUpdateGap = std::chrono::seconds{30};
constexpr std::size_t kTroubleSizeMax = 400;

// A typed address never registers, so only a probe can bring it back.
bool is_sought(const Executor* row) {
  return row != nullptr && !row->leaving && (row->rank != 0 || row->presence != Presence::expired);
}

}  // namespace

bool Health::in_use() const {
  const Executor* row = fleet_.state().executors.find(executor_);
  return row != nullptr && row->reachable();
}

void Health::probe() {
  if (probing_ || fleet_.stopping || !is_sought(fleet_.state().executors.find(executor_))) return;
  probing_ = true;
  line_.ask({.path = "/beat",
             .body = [] { return "{}"; },
             .done =
                 [this](const Reply& reply, std::string_view) {
                   probing_ = false;
                   if (passes_probe(reply)) return pass();
                   fail(reply.message);
                 }});
}

void Health::pass() {
  next_probe_ = fleet_.clock.steady() + fleet_.expiry / 3;
  const Executor* row = fleet_.row_for_input(executor_);
  if (fleet_.stopping || !is_sought(row)) return;
  if (row->presence != Presence::connected) {
    spdlog::info("XXL-JOB executor {} answers", row->name);
    submit_register(fleet_, Listing::of(*row));
  } else if (row->rank != 0) {
    note_alive(fleet_, *row);
  }
}

bool Health::fail(std::string_view cause) {
  const Micros now = fleet_.clock.steady();
  if (!last_failure_ || now - *last_failure_ > kRecovery) failing_since_ = now;
  last_failure_ = now;
  next_probe_ = now + std::clamp((now - failing_since_) / 10, kProbePauseMin, kProbePauseMax);

  const std::string trouble = printable(cut_utf8(cause, kTroubleSizeMax));
  const auto is_news = [&](const Executor* row) {
    if (row == nullptr || row->presence == Presence::expired) return false;
    if (row->presence == Presence::connected) return true;
    return !row->leaving && row->trouble != trouble && (!last_recorded_ || now - *last_recorded_ >= kTroubleUpdateGap);
  };
  bool was_in_use = false;
  // Asking twice spares the journal a commit for each probe that fails as the last did.
  if (is_news(fleet_.state().executors.find(executor_)) && is_news(fleet_.row_for_input(executor_))) {
    const Executor& row = fleet_.state().executors[executor_];
    was_in_use = row.presence == Presence::connected;
    last_recorded_ = now;
    spdlog::warn("XXL-JOB executor {} is unreachable: {}", row.name, trouble);
    submit_disconnect(fleet_, executor_, trouble);
  }
  line_.give_back_unwanted();
  return was_in_use;
}

void Health::check_account() {
  if (!line_.authorise()) drop();
}

void Health::drop() {
  const auto has_account = [](const Executor* row) { return row != nullptr && !row->account.empty(); };
  if (has_account(fleet_.state().executors.find(executor_)) && has_account(fleet_.row_for_input(executor_))) {
    Listing listing = Listing::of(fleet_.state().executors[executor_]);
    spdlog::warn("XXL-JOB executor {} is dropped: the token of {} has changed or is gone", listing.address,
                 listing.account);
    listing.account.clear();
    listing.leaving = true;
    submit_register(fleet_, listing);
    submit_disconnect(fleet_, executor_, "the token that it registered with is no longer valid");
    line_.authorise();
  }
  line_.give_back_unwanted();
}

void Health::keep_alive() {
  check_account();
  const Executor* row = fleet_.state().executors.find(executor_);
  const bool needs_probes = row != nullptr && (row->presence != Presence::connected || row->rank != 0);
  if (needs_probes && fleet_.clock.steady() >= next_probe_) probe();
}

}  // namespace retick::xxl
