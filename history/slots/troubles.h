// The entries that say which slots did not run, read from the index's excerpts and not from every trigger.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "history/slots/ledger.h"

namespace retick::history {

// Of these jobs, which are in order; each job's entries are in the journal's order.
// Besides the troubles, they have every trigger for a time that the clock passed twice.
boost::unordered_flat_map<JobId, std::vector<Entry>> read_troubles(const Inquiry& inquiry,
                                                                   const std::vector<JobId>& jobs, SlotRange range);

}  // namespace retick::history
