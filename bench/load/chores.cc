#include "bench/load/chores.h"

#include <fmt/format.h>

#include "journal/journal.h"
#include "journal/snapshots.h"
#include "tests/support/must.h"

namespace retick::bench {

Words Chores::server_flags() { return {"--snapshot-bytes", "1MiB", "--retention-age", "5s"}; }

Chores::Chores(const ServerProcess& server, std::int64_t jobs)
    : server_(server), jobs_(jobs), thread_([this](const std::stop_token& stop) { go_on(stop); }) {}

void Chores::go_on(const std::stop_token& stop) {
  const Journal journal = must(Journal::open(server_.data()));
  for (std::int64_t job = 0; !stop.stop_requested(); job = (job + 7919) % jobs_) {
    for (const std::string& path : {fmt::format("runs?job=job-{}", job), fmt::format("jobs/job-{}/why?at=2s+ago", job),
                                    std::string("runs?status=failed"), std::string("audit?since=1s+ago&limit=1000"),
                                    std::string("jobs?limit=1000")}) {
      ++(server_.call("GET", path).status == 200 ? answered_ : refused_);
    }
    starts_.insert(must(journal.start()).head.seq);
    for (const Seq snapshot : must(list_snapshots(server_.data()))) snapshots_.insert(snapshot);
  }
}

bool Chores::finish() {
  thread_ = {};
  fmt::print("  meanwhile             {} snapshots, {} prunings, {} queries answered and {} refused\n",
             snapshots_.size(), starts_.size() - 1, answered_, refused_);
  return snapshots_.size() > 1 && starts_.size() > 1 && answered_ > 0;
}

}  // namespace retick::bench
