#include "server/xxl/executors/inputs.h"

#include <algorithm>

#include "base/utf8.h"
#include "server/xxl/executors/reading.h"

namespace retick::xxl {
namespace {

// An executor queues without limit and says nothing of its size.
constexpr std::uint32_t kCapacity = 1'000'000;
constexpr Millis kHeartbeatGapMin{1'000};

}  // namespace

Text seal_message(std::string_view message) {
  if (message.empty()) return {};
  flatbuffers::FlatBufferBuilder builder;
  const std::string text = to_utf8(message);
  const std::string_view kept = cut_utf8(text, kMessageSizeMax);
  builder.Finish(CreateReport(builder, builder.CreateString(kept.data(), kept.size())));
  return Text::seal(retick::view(builder));
}

const Executor* Fleet::row_for_input(ExecutorId executor) {
  scheduler.begin_inputs();
  return state().executors.find(executor);
}

Listing Listing::of(const Executor& executor) {
  return {executor.group, executor.name, executor.account, executor.peer, executor.version, executor.rank};
}

const Pass* pass_for(const Sender& sender, const Group& group) {
  const auto found = std::ranges::find_if(
      sender.passes, [&](const Pass& pass) { return pass.group == GroupId::none || pass.group == group.id; });
  return group.xxl && found != sender.passes.end() ? &*found : nullptr;
}

ExecutorId submit_register(Fleet& fleet, const Listing& listing) {
  const Executor* known = fleet.state().find_executor(listing.group, listing.address);
  const ExecutorId id = known != nullptr ? known->id : next_id(fleet.state().last_executor);
  fleet.scheduler.submit(make_command(listing.account, [&](auto& builder) {
    const auto name = builder.CreateString(listing.address);
    const auto peer = builder.CreateString(listing.peer);
    const auto version = builder.CreateString(listing.version);
    const auto unsupported = builder.CreateString(listing.unsupported);
    return command::CreateRegister(builder, id, listing.group, name, /*incarnation=*/0, kCapacity, kWindow,
                                   fleet.expiry.count(), listing.leaving, peer, version, listing.rank, unsupported);
  }));
  return id;
}

void submit_disconnect(Fleet& fleet, ExecutorId executor, std::string_view detail) {
  fleet.scheduler.submit(make_command(
      "", [&](auto& builder) { return command::CreateDisconnect(builder, executor, builder.CreateString(detail)); }));
}

void note_alive(Fleet& fleet, const Executor& executor) {
  if (fleet.state().elapsed_now() - executor.seen < kHeartbeatGapMin) return;
  fleet.scheduler.note(Event::of(event::Heartbeat(executor.id)));
}

std::int16_t exit_code_for(std::int64_t code) {
  if (code == kSuccessCode) return 0;
  return static_cast<std::int16_t>(code == 0 ? -1 : std::clamp<std::int64_t>(code, INT16_MIN, INT16_MAX));
}

void submit_result(Fleet& fleet, const event::Reported& reported, std::string_view message) {
  if (fleet.results.find(reported.run()) == nullptr) {
    fleet.results.add({reported.run(), reported.job(), reported.executor(), reported.exit_code()});
  }
  fleet.scheduler.submit(Event::of(reported, seal_message(message).view()));
}

}  // namespace retick::xxl
