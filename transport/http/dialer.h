// The executor's side of the upgrade from HTTP to a Link.
#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "transport/address.h"
#include "transport/link.h"
#include "transport/loop.h"

namespace retick::http {

// Dials the executor endpoint of `server`, with `token` as the bearer token. `timeout` covers a whole attempt, from
// resolving the name to the answer. Fails if the token could not be sent in a header.
Result<std::unique_ptr<Dialer>> make_dialer(Loop& loop, const ServerUrl& server, std::string_view token,
                                            Millis timeout = Millis{5000});

}  // namespace retick::http
