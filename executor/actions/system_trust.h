// The system's CA bundle takes tens of milliseconds and a megabyte to parse, and libcurl would do that in each thread.
#pragma once

#include <curl/curl.h>

namespace retick::executor {

// Makes the call trust that bundle alone, as all threads share it. A change to the file counts within five minutes.
void trust_system_bundle(CURL* easy);

}  // namespace retick::executor
