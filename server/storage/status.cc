#include "server/storage/status.h"

#include <mutex>

namespace retick {
namespace {

std::mutex status_mutex;
StorageStatus latest_status;

}  // namespace

void publish_storage_status(StorageStatus status) {
  const std::scoped_lock lock(status_mutex);
  latest_status = std::move(status);
}

StorageStatus storage_status() {
  const std::scoped_lock lock(status_mutex);
  return latest_status;
}

}  // namespace retick
