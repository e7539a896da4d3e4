// What is left of the events that were pruned: the state after the last of them.
//
// It answers a search with stand-ins, the events that would make that state, so that those who look for a name, a
// definition or a hold need not know whether its event is kept.
#pragma once

#include <memory>
#include <string_view>

#include "engine/state/state.h"
#include "history/index/traits.h"
#include "history/record.h"
#include "journal/journal.h"

namespace retick::history {

// Any thread may read it. That of a journal which begins with event 1 is empty.
struct Base {
  JournalHead head;
  State state;

  Seq seq() const { return head.seq; }
  bool exists() const { return head.seq != 0; }
  // Whether events up to that time may have been pruned.
  bool hides(Instant time) const { return exists() && time <= state.now(); }

  // The stand-ins of these kinds. A job or a name only saves making most of the others. Says whether `each` wants more.
  bool visit(Traits kinds, JobId job, std::string_view name, const Visitor& each) const;

  // "WHAT is no longer kept: the history begins after ...".
  QueryFailed not_kept(std::string_view what) const;
};

// The journal's base as it is now: `known` if that still is it.
Result<std::shared_ptr<const Base>> current_base(const Journal& journal, std::shared_ptr<const Base> known);

}  // namespace retick::history
