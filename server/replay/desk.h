// Where a server does its replay work: on threads of its own, so that none of it holds up other queries, and within
// limits. Destroying it makes the work that has started give up.
#pragma once

#include <stop_token>
#include <string>

#include "history/replay/replay.h"
#include "transport/workers.h"

namespace retick {

class ReplayDesk {
 public:
  // From a request's arrival. Clients commonly wait two minutes.
  static constexpr std::chrono::seconds kTimeMax{100};
  static constexpr std::uint64_t kExportBytesMax = 64 << 20;

  ReplayDesk(Loop& loop, Journal journal);
  ~ReplayDesk() { stop_.request_stop(); }

  // A look at the state does not wait behind a pass over the whole journal.
  Workers& for_looks() { return looks_; }
  Workers& for_passes() { return passes_; }

  // Its progress fails once the time is up or the server stops.
  ReplayQuery query(QueryFields fields) const;

 private:
  Journal journal_;
  std::stop_source stop_;
  Workers looks_;
  Workers passes_;
};

// The JSON report of `retick replay verify`, run in a process of its own: a damaged file can crash whoever reads all of
// it, and a server, having threads, cannot just fork. The running program must be retick.
Answer<std::string> verify_apart(const ReplayQuery& query);

// The bytes of an export. One at a time for a data folder, in which it is put together.
Answer<std::string> export_bytes(ReplayQuery query);

}  // namespace retick
