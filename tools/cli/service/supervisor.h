// Keeps an executor for the group `default` running beside the server, as a child process.
//
// A child shares one socket with the server and nothing else. Its log comes through that socket, and it drains when
// the socket closes, however the server ends. The server never waits for it.
//
// So the next server may find the state folder held by a child that is still draining, for as long as a run can take.
// A stand-in with a name and folder of its own then takes the new runs. A stand-in's folder is removed only once the
// server has seen it connected and has none of its runs open; until then each server starts it again.
#pragma once

#include <filesystem>
#include <string>
#include <thread>

#include "tools/cli/framework/arguments.h"

namespace retick::cli {

// `arguments` are those of `serve`, whose server must be ready. Destroying the thread tells the children to drain.
std::jthread supervise_executor(const Arguments& arguments, const std::filesystem::path& data);

}  // namespace retick::cli
