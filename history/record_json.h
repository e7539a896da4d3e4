#pragma once

#include <boost/json/storage_ptr.hpp>

#include "history/catalog.h"
#include "history/json_fwd.h"

namespace retick::history {

// An event as the audit trail has it: `seq`, `time`, its description with the names of its day, and for the edit of a
// job, `changes`.
JsonObject record_json(const Record& record, Catalog& catalog, const boost::json::storage_ptr& memory = {});

}  // namespace retick::history
