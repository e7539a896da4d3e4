// Lets a later import know that somebody has paused or resumed an imported job, of which the state keeps no trace.
#pragma once

#include <fmt/core.h>

#include "server/commands/admission.h"

namespace retick::xxl_import {

inline bool is_imported(const Job& job) { return action_in(job.action).imported_id() != 0; }

// Call it after submitting the pause or resume. The Ledger reads the record.
inline void note_decision(Admission& admission, const Job& job) {
  if (is_imported(job)) admission.store({fmt::format("import/{}/decided", std::to_underlying(job.id)), "1"});
}

}  // namespace retick::xxl_import
