#include "server/xxl/executors/registry.h"

#include <spdlog/spdlog.h>

#include <set>

#include "server/commands/start_up.h"
#include "server/commands/values.h"
#include "server/commands/xxl_groups.h"

namespace retick::xxl {
namespace {

// Past these, registrations add no more. An executor counts until a week after it expired.
constexpr std::size_t kAddedGroupsMax = 1'000;
constexpr std::size_t kRegisteredMax = 50'000;

// Why nothing can be sent there, or empty.
std::string obstacle_in(std::string_view address) {
  if (!address.contains("://")) {
    return "its address has no http://, so it is XXL-JOB 2.1 or older, which speaks XXL-RPC; upgrade it to 2.2 or "
           "later";
  }
  const Result<ServerUrl> url = parse_base_url(address);
  return url ? "" : "its address cannot be used: " + url.error().message;
}

std::string version_of(const Registration& registration) {
  if (!registration.address.contains("://")) return "XXL-JOB 2.1 or older";
  return std::string(registration.names_app ? kTriggerVersion : "XXL-JOB 2.2 to 3.4");
}

bool says_the_same(const Listing& listing, const Executor& known) {
  const bool must_return = known.presence == event::Presence::expired && (listing.rank == 0 || known.unsupported);
  return !must_return && !known.leaving && known.account == listing.account && known.rank == listing.rank &&
         known.version == listing.version;
}

// Some executors check no token, so a group's own token must not point its jobs at another app's executor. An address
// that has passed to another host's application registers from that address.
Admitted<> check_not_anothers(const State& state, const Sender& sender, const Registration& registration) {
  const Result<ServerUrl> url = parse_base_url(registration.address);
  if (!url || url->address.host == sender.host) return {};
  for (const Group* other : xxl_groups(state)) {
    const Executor* holder =
        other->xxl->app != registration.app ? state.find_executor(other->id, registration.address) : nullptr;
    if (holder != nullptr && holder->listed() && holder->peer != sender.host) {
      return conflict("", "{} is the address of another app's executor", quote(registration.address));
    }
  }
  return {};
}

}  // namespace

Station* Registry::find(ExecutorId executor) const {
  const auto found = stations_.find(executor);
  return found != stations_.end() ? found->second.get() : nullptr;
}

Station* Registry::open_station(const Executor& executor) {
  if (Station* open = find(executor.id)) return open;
  const Result<ServerUrl> url = parse_base_url(executor.name);
  if (executor.unsupported || !url) return nullptr;
  return (stations_[executor.id] = std::make_unique<Station>(fleet_, executor.id, *url)).get();
}

void Registry::start(std::span<const std::string_view> former_accounts) {
  const State& state = fleet_.state();
  fleet_.scheduler.begin_inputs();
  const auto is_ours = [&](const Executor& executor) { return state.groups[executor.group].xxl != nullptr; };
  for (const ExecutorId id : state.executors.ids(is_ours)) {
    Station* station = open_station(state.executors[id]);
    if (station == nullptr) continue;
    const Executor& row = state.executors[id];
    const bool is_typed = row.rank != 0 && !row.leaving;
    if (!is_typed && std::ranges::count(former_accounts, row.account) > 0) station->health.drop();
  }
  for (const Group* group : xxl_groups(state)) follow(group->id);
  for (const auto& [id, station] : stations_) {
    station->health.keep_alive();
    for (const RunId run : fleet_.scheduler.engine().runs_on(id)) station->killer.stop(run);
  }
}

Admitted<std::vector<GroupId>> Registry::groups_for(const Sender& sender, const Registration& registration,
                                                    bool may_add) {
  if (!fleet_.scheduler.accepting() || fleet_.stopping) {
    return conflict("", "the server is stopping, or its journal is behind; try again");
  }
  RETICK_TRY(check_name("registryKey", registration.app));
  RETICK_TRY(check_name("registryValue", registration.address));
  const State& state = fleet_.state();
  fleet_.scheduler.begin_inputs();
  std::vector<const Group*> groups = xxl_groups_of_app(state, registration.app);
  const Group* namesake = state.find_group(registration.app);
  if (groups.empty() && namesake != nullptr && !namesake->xxl) {
    const std::string or_convert =
        namesake->name == kDefaultGroup ? "" : fmt::format(", or run `retick group edit {} --xxl`", namesake->name);
    return conflict("", "the group {} is for retick's own executors; use another appname{}", quote(namesake->name),
                    or_convert);
  }
  const auto wide = std::ranges::find(sender.passes, GroupId::none, &Pass::group);
  if (groups.empty() && wide != sender.passes.end()) {
    if (!may_add) return {};
    if (xxl_groups(state).size() >= kAddedGroupsMax) {
      return conflict("", "there are {} XXL-JOB groups; add more with `retick group add NAME --xxl`", kAddedGroupsMax);
    }
    Admission admission(fleet_.scheduler, wide->account);
    RETICK_LET(added, add_xxl_group(admission, "", {.app = registration.app}));
    groups.push_back(added);
  }
  std::erase_if(groups, [&](const Group* group) { return pass_for(sender, *group) == nullptr; });
  if (groups.empty())
    return conflict("", "The access token is wrong: it is not for the app {}", quote(registration.app));
  std::vector<GroupId> open;
  for (const Group* group : groups) {
    if (group->xxl->addresses.empty()) open.push_back(group->id);
  }
  return open;
}

Admitted<> Registry::enrol(const Sender& sender, const Registration& registration) {
  RETICK_LET(groups, groups_for(sender, registration, /*may_add=*/true));
  for (const GroupId group : groups) {
    const auto& [account, only] = *pass_for(sender, fleet_.state().groups[group]);
    if (only != GroupId::none) RETICK_TRY(check_not_anothers(fleet_.state(), sender, registration));
    RETICK_TRY(join({group, registration.address, account, sender.host, version_of(registration)}));
  }
  return {};
}

Admitted<> Registry::withdraw(const Sender& sender, const Registration& registration) {
  RETICK_LET(groups, groups_for(sender, registration, /*may_add=*/false));
  for (const GroupId group : groups) {
    if (const Executor* known = fleet_.state().find_executor(group, registration.address)) {
      leave(known->id, pass_for(sender, fleet_.state().groups[group])->account);
    }
  }
  return {};
}

Admitted<> Registry::join(Listing listing) {
  const State& state = fleet_.state();
  const Executor* known = state.find_executor(listing.group, listing.address);
  if (known != nullptr && says_the_same(listing, *known)) {
    if (listing.rank == 0 || known->unsupported) note_alive(fleet_, *known);
    // A heartbeat often means that it has just come back.
    Station* station = find(known->id);
    if (station != nullptr && listing.rank == 0 && !known->reachable()) station->health.probe();
    return {};
  }
  if (known == nullptr && listing.rank == 0 && state.executors.size() >= kRegisteredMax) {
    return conflict("", "the server already knows {} executors; use addresses that last", kRegisteredMax);
  }
  listing.unsupported = obstacle_in(listing.address);
  const ExecutorId id = submit_register(fleet_, listing);
  const std::string& group = state.groups[listing.group].name;
  if (Station* station = open_station(state.executors[id])) {
    spdlog::info("XXL-JOB executor {} joined the group {}", listing.address, group);
    station->line.authorise();
    station->line.reset_dialect();
    station->vigil.set_trusted(true);
    station->health.probe();
  } else {
    spdlog::warn("XXL-JOB executor {} of the group {} is unsupported: {}", listing.address, group, listing.unsupported);
  }
  return {};
}

void Registry::leave(ExecutorId executor, std::string_view account) {
  if (fleet_.state().executors[executor].leaving) return;
  fleet_.scheduler.submit(
      make_command(account, [&](auto& builder) { return command::CreateLeave(builder, executor); }));
  if (Station* station = find(executor)) station->line.give_back_unwanted();
}

// A new token must not cut off a typed executor that has not been given it yet.
bool Registry::keeps_account(const Executor& executor) const {
  const Station* station = find(executor.id);
  return executor.rank != 0 && station != nullptr && !station->line.refuses_token() &&
         fleet_.keyring.secret_of(executor.account, executor.group).has_value();
}

void Registry::follow(GroupId id) {
  fleet_.scheduler.begin_inputs();
  const Group* group = fleet_.state().groups.find(id);
  if (group == nullptr || fleet_.stopping) return;
  const std::shared_ptr<const XxlGroup> xxl = group->xxl;
  const std::string account(xxl->addresses.empty() ? "" : fleet_.keyring.account_for_typed(id));
  const Followed before = std::exchange(followed_[id], {xxl->app, account, fleet_.clock.steady()});
  const bool takes_registered = xxl->addresses.empty() && (before.app.empty() || before.app == xxl->app);

  const std::set<std::string_view> typed(xxl->addresses.begin(), xxl->addresses.end());
  std::vector<ExecutorId> gone;
  for_each_executor(fleet_.state(), id, [&](const Executor& executor) {
    if (!typed.contains(executor.name) && (executor.rank != 0 || !takes_registered)) gone.push_back(executor.id);
  });
  std::uint16_t rank = 0;
  for (const std::string& address : xxl->addresses) {
    const Executor* known = fleet_.state().find_executor(id, address);
    const std::string& its_account = known != nullptr && keeps_account(*known) ? known->account : account;
    RETICK_CHECK(join({.group = id, .address = address, .account = its_account, .version = "XXL-JOB", .rank = ++rank})
                     .has_value());
  }
  for (const ExecutorId executor : gone) leave(executor, "");
}

void Registry::keep_alive() {
  const State& state = fleet_.state();
  std::erase_if(followed_, [&](const auto& entry) { return state.groups.find(entry.first) == nullptr; });
  for (const auto& [group, followed] : followed_) {
    if (followed.account.empty()) continue;
    // Following also keeps an unsupported address listed, and brings back one that the engine has forgotten.
    const bool is_due = fleet_.clock.steady() - followed.at >= fleet_.expiry / 3;
    if (is_due || followed.account != fleet_.keyring.account_for_typed(group)) follow(group);
  }
  for (auto next = stations_.begin(); next != stations_.end();) {
    if (state.executors.find(next->first) != nullptr) {
      ++next;
    } else {
      stations_.extract(next++).mapped()->line.close("it is no longer known");
    }
  }
}

}  // namespace retick::xxl
