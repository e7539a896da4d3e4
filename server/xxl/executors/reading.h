// Reads what executors send, in any dialect. Any thread may call it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/xxl/executors/gateway.h"

namespace retick::xxl {

inline constexpr std::int64_t kSuccessCode = 200;
inline constexpr std::size_t kMessageSizeMax = 16 << 10;

// What became of a request.
struct Reply {
  // After all but the first two and the last, the executor has provably done nothing.
  enum class Kind {
    ok,
    repeat,  // It has that run in its queue already.
    refused,
    rejected,  // By an HTTP status, so perhaps not by the executor itself.
    wrong_token,
    no_such_path,
    unclear,
  };

  Kind kind = Kind::unclear;
  std::int64_t code = 0;  // The envelope's, or else the HTTP status.
  std::string message;
};

Reply read_reply(int status, std::string_view body);

// The body of an `ok` reply to /log. It leaves `ended` to the caller, since no executor knows it.
Result<LogPage> read_log_page(std::string_view body, std::int64_t from_line);
bool says_no_log(std::string_view body);

// None if it is not that of an executor. It leaves `names_app` to the caller.
Result<std::optional<Registration>> read_registration(std::string_view body);

// Leaves out the entries that name no run.
Result<std::vector<Callback>> read_callbacks(std::string_view body);

}  // namespace retick::xxl
