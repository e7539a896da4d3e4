// What the server does while it cannot write its journal.
#pragma once

#include <filesystem>

#include "base/result.h"
#include "base/time.h"
#include "transport/address.h"
#include "transport/http/message.h"

namespace retick {

// The 503 that names the cause.
http::Response failure_response(const Error& cause);

// Answers every request with 503 and the cause, for at least `rest` and until the disk under `data` has room.
// False if the process was told to stop meanwhile.
bool wait_out_failure(const Address& address, const std::filesystem::path& data, const Error& cause, Millis rest);

}  // namespace retick
