#pragma once

#include <utility>

#include "history/history.h"
#include "server/api/call.h"

namespace retick::api {

// Runs `ask(history)` on a worker, and then `use(call, answer)` on the loop.
template <typename Ask, typename Use>
Admitted<> ask_history(Call& call, Ask ask, Use use) {
  return call.prepare_on(call.services.workers,
                         [ask = std::move(ask), use = std::move(use)](Call& reading) mutable -> Call::Step {
                           return [answer = ask(reading.services.history), use = std::move(use)](Call& same) mutable {
                             return answer ? use(same, std::move(*answer)) : same.refuse(answer.error());
                           };
                         });
}

}  // namespace retick::api
