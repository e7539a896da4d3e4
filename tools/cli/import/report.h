// Shows what an import found.
#pragma once

#include <span>

#include "tools/cli/client/json.h"

namespace retick::cli {

// Under --json, each finding and then the totals. Fails unless all was carried over.
Outcome<> print_import_report(const Arguments& arguments, std::span<const Object> findings, Object totals);

}  // namespace retick::cli
