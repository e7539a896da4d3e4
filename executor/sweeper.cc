#include "executor/sweeper.h"

namespace retick::executor {

Sweeper::Sweeper(Loop& loop, OutputFolder folder, std::chrono::days age, std::uint64_t size_max)
    : folder_(std::move(folder)),
      age_(age),
      size_max_(size_max),
      worker_(loop, /*threads=*/1, /*queued_max=*/1),
      hour_(loop, [this] { room_ = 0; }),
      turn_(loop, [this] { sweep_if_due(); }) {}

void Sweeper::sweep_if_due() {
  if (sweeping_ || *folder_.added < room_) return;
  *folder_.added = 0;
  // A tenth is left free, so that a full folder is not searched again after each run.
  sweeping_ = worker_.submit([this] { return folder_.sweep(age_, size_max_ - size_max_ / 10, stop_.get_token()); },
                             [this](std::uint64_t kept) {
                               sweeping_ = false;
                               room_ = std::max<std::uint64_t>(size_max_ - kept, 1);
                               hour_.arm(std::chrono::hours{1});
                             });
}

}  // namespace retick::executor
