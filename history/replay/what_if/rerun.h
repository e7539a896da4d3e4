// Feeds the real inputs to two engines side by side: one that repeats what happened, and one with a changed job.
//
// A run that both dispatch together to one executor is in step: it gets the real run's answers at their real times,
// under its own id. Any other is left to the stand-ins. The changed engine gets a tick of its own only where the real
// one had nothing to do, so the real server's delays and outages hold for both.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "engine/engine.h"
#include "history/replay/replay.h"
#include "history/replay/what_if/stand_ins.h"

namespace retick::replaying {

// Throws QueryFailed, or BrokenInvariant if the history cannot be decided again.
class Rerun {
 public:
  struct Plan {
    JobId job{};
    const SpecChange& change;
    const std::set<JobId>& followed;
    std::function<void(Seq fed)> on_own_tick;  // A chance to give up.
  };

  Rerun(const State& start, Plan plan, StandIns& stand_ins);

  void feed(Seq seq, const Event& input);

  Seq real_seq() const { return real_.state().seq; }
  const Fates& fates() const { return fates_; }
  // The job's first settings in the range, as they were and as changed.
  const std::pair<Bytes, Bytes>& first_change() const { return first_change_; }
  std::uint64_t later_edits() const { return later_edits_; }
  std::uint64_t edits_left_alone() const { return edits_left_alone_; }  // The change did not fit them.

 private:
  void pass_time_until(const event::Tick& tick);
  void translate(const Event& input);
  void save_changed(const JobSpec& real, bool paused, TextView action, bool is_real_edit);
  void ensure_zone(const std::string& name);
  void register_executor(const Event& input);
  void step(const Event& input);
  void settle();
  void review(RunId id);
  void pair(RunId real, RunId changed);
  void unpair(RunId changed);
  RunId paired_with(RunId real) const;
  Micros now() const { return Micros{changed_.state().clock.elapsed_us()} + downtime_; }

  Plan plan_;
  StandIns& stand_ins_;
  const std::set<JobId> nothing_;
  Engine real_;
  Engine changed_;
  Fates real_fates_;
  Fates fates_;
  Seq input_ = 0;
  Micros downtime_{0};
  boost::unordered_flat_map<RunId, RunId> changed_of_;  // The runs that are in step, by their real ids.
  boost::unordered_flat_map<RunId, RunId> real_of_;
  std::vector<RunId> to_review_;
  std::pair<Bytes, Bytes> first_change_;
  std::uint64_t later_edits_ = 0;
  std::uint64_t edits_left_alone_ = 0;
};

}  // namespace retick::replaying
