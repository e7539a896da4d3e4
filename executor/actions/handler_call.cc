#include "executor/actions/handler_call.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/utf8.h"

namespace retick {

bool RunContext::sleep(Millis duration) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop_token(), std::clamp(duration, Millis{0}, executor::kWaitMax),
                                         [] { return false; });
  return !stop_requested();
}

namespace executor {
namespace {

constexpr std::size_t kNoteSizeMax = 256;

class Context final : public RunContext {
 public:
  Context(const RunOrder& order, RunOutput& output, const std::stop_token& stop, const ProgressSink& progress)
      : order_(order), output_(output), stop_(stop), progress_(progress) {}

  std::string_view param() const override { return order_.param; }
  std::string_view job() const override { return order_.job_name; }
  std::uint64_t id() const override { return std::to_underlying(order_.key.run); }
  unsigned attempt() const override { return order_.attempt; }
  unsigned shard() const override { return order_.shard; }
  unsigned shards() const override { return order_.shards; }
  Instant due() const override { return order_.due; }
  std::chrono::seconds utc_offset() const override { return order_.utc_offset; }
  std::span<const ParentResult> parents() const override { return order_.parents; }
  std::stop_token stop_token() const override { return stop_; }

  void log(std::string_view line) override {
    std::string text(line);
    if (!text.ends_with('\n')) text += '\n';
    const std::scoped_lock lock(mutex_);
    output_.write(text);
  }

  void progress(unsigned percent, std::string_view note) override {
    progress_({order_.key, static_cast<std::uint8_t>(std::min(percent, 100U)), to_utf8(cut_utf8(note, kNoteSizeMax))});
  }

 private:
  const RunOrder& order_;
  RunOutput& output_;
  const std::stop_token& stop_;
  const ProgressSink& progress_;
  std::mutex mutex_;
};

Result<std::string> call_catching(const Handler& handler, RunContext& context) {
  try {
    return handler(context);
  } catch (const std::exception& error) {
    return fail("the handler threw: {}", error.what());
  } catch (...) {
    return fail("the handler threw something that is not a std::exception");
  }
}

}  // namespace

Outcome call_handler(const Handler& handler, const RunOrder& order, RunOutput& output, const std::stop_token& stop,
                     const ProgressSink& progress) {
  Context context(order, output, stop, progress);
  auto result = call_catching(handler, context);
  const Status status = result ? Status::succeeded : Status::failed;
  return {.status = stop.stop_requested() ? Status::killed : status,
          .message = std::move(result ? *result : result.error().message)};
}

}  // namespace executor
}  // namespace retick
