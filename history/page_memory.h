#pragma once

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/storage_ptr.hpp>

namespace retick {

// For JSON that is built once and dropped whole. Allocating and freeing a long list's values one by one would take
// as long as all the rest. It lasts as long as any value that uses it.
inline boost::json::storage_ptr page_memory() {
  return boost::json::make_shared_resource<boost::json::monotonic_resource>();
}

}  // namespace retick
