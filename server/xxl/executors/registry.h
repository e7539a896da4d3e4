// Which executors the XXL-JOB groups have: those that register, and those whose addresses were typed.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/xxl/executors/health.h"
#include "server/xxl/executors/killer.h"
#include "server/xxl/executors/vigil.h"

namespace retick::xxl {

// All that is kept for one executor that can be called.
struct Station {
  Station(Fleet& fleet, ExecutorId id, const ServerUrl& url)
      : line(fleet, id, url, health), health(fleet, id, line), killer(fleet, id, line), vigil(fleet, id, line) {}

  Line line;
  Health health;
  Killer killer;
  Vigil vigil;
  bool has_orders = false;  // During a release.
};

class Registry {
 public:
  using Stations = std::map<ExecutorId, std::unique_ptr<Station>>;

  explicit Registry(Fleet& fleet) : fleet_(fleet) {}

  void start(std::span<const std::string_view> former_accounts);
  Admitted<> enrol(const Sender& sender, const Registration& registration);
  Admitted<> withdraw(const Sender& sender, const Registration& registration);
  // Makes the group's executors those that its app and its typed list call for.
  void follow(GroupId id);
  void keep_alive();

  Station* find(ExecutorId executor) const;
  const Stations& stations() const { return stations_; }

 private:
  // What a group was when it was last followed.
  struct Followed {
    std::string app;
    std::string account;  // Of its typed addresses; empty if it has none.
    Micros at{};
  };

  Admitted<std::vector<GroupId>> groups_for(const Sender& sender, const Registration& registration, bool may_add);
  Admitted<> join(Listing listing);
  bool keeps_account(const Executor& executor) const;
  void leave(ExecutorId executor, std::string_view account);
  Station* open_station(const Executor& executor);

  Fleet& fleet_;
  Stations stations_;
  std::map<GroupId, Followed> followed_;
};

}  // namespace retick::xxl
