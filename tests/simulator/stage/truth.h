// What the simulator really did, in true time. The checks judge the journal and its answers by it.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "base/time.h"
#include "schemas/model_generated.h"

namespace retick::sim {

struct Span {
  Micros from{};
  Micros to = Micros::max();

  bool meets(Span other) const { return from <= other.to && other.from <= to; }
};

struct Truth {
  // A time in which the server could not decide or write, or a step of its clock.
  struct Outage {
    Reason kind = Reason::none;
    Span span;
  };

  struct Host {
    std::vector<Span> serving;  // From the server's Welcome until it drops the connection.
    std::vector<Micros> heard;  // When its Updates reached the server.
  };

  struct Work {
    bool going = true;
    bool succeeded = false;
  };

  // Whether there was an outage of that kind, or with none of any kind.
  bool had(Reason kind, Span span) const {
    return std::ranges::any_of(outages, [&](const Outage& outage) {
      return (kind == Reason::none || outage.kind == kind) && outage.span.meets(span);
    });
  }

  std::vector<Outage> outages;
  std::map<std::string, Host, std::less<>> hosts;
  std::map<RunId, Work> work;  // Every run that was started.
};

}  // namespace retick::sim
