// Does the runs' work on this machine. Each has a thread and may block there; only quick handlers run on the loop.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "executor/actions/host.h"
#include "executor/run.h"
#include "executor/thread_pool.h"
#include "transport/loop.h"

namespace retick::executor {

// What this executor can be asked to do.
struct Repertoire {
  struct Entry {
    Handler handler;
    bool quick = false;
  };

  std::map<std::string, Entry, std::less<>> handlers;
  bool builtin_actions = false;
};

class HostRunner final : public Runner {
 public:
  HostRunner(Loop& loop, Host host, Repertoire repertoire, std::size_t concurrency);
  ~HostRunner() override;

  std::optional<Outcome> start(const RunOrder& order) override;
  void stop(RunKey key) override;
  std::vector<EndedRun> take_ended() override;
  std::vector<RunProgress> take_progress() override;
  std::optional<OutputPart> read_output(RunKey key, std::uint64_t offset, std::size_t size_max) override;

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;  // A run that will not stop outlives this runner.
  boost::unordered_flat_map<RunKey, std::stop_source> stops_;
  ThreadPool pool_;
};

}  // namespace retick::executor
