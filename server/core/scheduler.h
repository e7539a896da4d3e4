// The commit path: feeds the engine, group-commits its events and releases their effects.
//
// Invariant: released <= durable <= applied. Nothing leaves the process before the events behind it are synced, and
// memory runs ahead of the disk only by a bounded amount. It has no I/O of its own: clock, disk and the taker of
// orders are interfaces. Call it from one thread, and call end_turn() before that thread sleeps.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "base/clock.h"
#include "base/random.h"
#include "engine/engine.h"
#include "journal/batch.h"
#include "journal/log.h"

namespace retick {

class Scheduler {
 public:
  using Effect = std::move_only_function<void()>;

  // A commit that has waited this long has stalled.
  static constexpr Micros kCommitLagMax = std::chrono::seconds{2};

  struct Hooks {
    // Called after each commit, with its orders to take and how long ago the oldest was decided.
    std::function<void(Orders&, Micros held)> release;
    // A commit has failed. Nothing more is decided or released.
    std::function<void(const Error&)> fail;
  };

  // `absence` is why nothing was decided since the journal's end.
  Scheduler(const Clock& clock, Log& log, State state, const JournalHead& head, Reason absence = Reason::server_down);

  // Journals the start of this process, and the time that there was none. Only a new journal takes the `seed`.
  void start(const Settings& settings, Hooks hooks, std::uint64_t seed = random_id());
  // Journals a clean stop. Nothing is decided after it.
  void stop(Effect when_stopped);

  // May be ahead of the disk: show what is read here only through when_durable().
  const State& state() const { return engine_.state(); }
  const Engine& engine() const { return engine_; }
  // The last that this process has submitted.
  Seq last_command() const { return last_command_; }

  // Brings the engine's time up to date and returns it. Call it before checking a command against state(): nothing
  // then changes until the command is submitted.
  Instant begin_inputs();

  // Steps the engine. Inputs submitted in one turn of the loop commit together or not at all.
  void submit(const Event& input);
  void submit(const Bytes& command, const Text& text = {}) { submit(Event::of(command, text.view())); }
  // For an input that decides nothing and that nothing waits for: it rides along with the next commit.
  void note(const Event& input);
  // Commits with the inputs of this turn, of which there must be one.
  void store(SideRecord record);

  // Calls `effect`, perhaps at once, when all that was submitted is durable and its orders have left.
  // After a failed commit or stop(), it is never called.
  void when_durable(Effect effect);

  // False while the disk is too far behind, has failed, or the server is stopping. Refuse new work then.
  bool accepting() const;
  // After stop() or a failed commit. Inputs are then dropped, so nothing may be acknowledged.
  bool ended() const { return ended_; }
  // How long the oldest event that is not yet durable has waited.
  Micros commit_lag() const;
  const JournalHead& durable_head() const { return durable_; }
  std::uint64_t durable_bytes() const { return durable_bytes_; }  // Since this process started.

  // Ends the current batch, and gives the state at its end with the head that the journal will then have.
  std::pair<StateCut, JournalHead> cut();

  // Decides what is due and starts a commit. Returns the wall time by which it must be called again.
  Micros end_turn();

 private:
  // A batch and what waits for it.
  struct Pending {
    Commit commit;
    Seq previous_seq = 0;
    JournalHead head;
    Orders orders;
    std::vector<Effect> effects;
    std::optional<Micros> opened;  // By the steady clock; none while nothing needs it to be committed.
    Micros frozen{};               // How much of its wait the process itself did not run.
    std::size_t bytes = 0;
  };

  const Pending& oldest() const { return sealed_.empty() ? open_ : sealed_.front(); }
  Reason stall_cause();
  void tick();
  bool is_due(const Wake& wake) const;
  Micros elapsed_now() const;
  Micros since_tick() const { return elapsed_now() - Micros{state().clock.elapsed_us()}; }
  void seal();
  void append_next();
  void on_appended(const Result<>& result);

  const Clock& clock_;
  Log& log_;
  Engine engine_;
  Hooks hooks_;
  BatchEncoder encoder_;
  std::uint64_t epoch_;
  Micros elapsed_origin_;  // The steady clock's reading when elapsed time was 0.

  Pending open_;
  Orders spare_orders_;         // For their memory.
  std::deque<Pending> sealed_;  // The first is in flight while appending_.
  std::size_t sealed_bytes_ = 0;
  bool appending_ = false;
  JournalHead sealed_head_;
  JournalHead durable_;
  std::uint64_t durable_bytes_ = 0;

  Micros awake_;  // When the process was last known to run, by the steady clock.
  Seq last_command_ = 0;
  bool ticked_this_turn_ = false;
  Reason silence_;  // Why there has been no tick, if the server knows.
  bool ended_ = false;
};

}  // namespace retick
