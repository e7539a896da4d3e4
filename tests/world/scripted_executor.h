// An executor that speaks the real protocol, runs nothing, and can be told to misbehave.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "schemas/wire_generated.h"
#include "transport/link.h"

namespace retick {

class ScriptedExecutor final : private Link::Handler {
 public:
  static constexpr Millis kForEver = std::chrono::years{100};

  struct Manner {
    std::string group = "default";
    std::uint32_t capacity = 100'000;
    Millis answers_in{0};
    Millis takes = kForEver;
    Status result = Status::succeeded;
    bool obeys_stops = true;
    bool frozen = false;  // It reads nothing and says nothing.
  };
  using OnStart = std::function<void(const wire::Dispatch&)>;

  ScriptedExecutor(std::string name, const Clock& clock, OnStart on_start)
      : name_(std::move(name)), clock_(clock), on_start_(std::move(on_start)) {}

  void connect(std::unique_ptr<Link> link);
  bool connected() const { return link_ != nullptr; }
  void hang_up() { link_.reset(); }
  // A new process, which has the saved results and, unless the host rebooted, the mark.
  void restart(bool reboot);
  void leave() { leaving_ = tell_leaving_ = true; }
  // False if the run is not going here.
  bool finish(RunId run, Status status, std::string message = {});

  // Does what is due, and says what there is to say.
  void act();
  Micros next_action() const;

  const std::string& refusal() const { return refusal_; }

  Manner manner;

 private:
  struct Held {
    JobId job{};
    Micros answer_at{};
    Micros end_at{};
    Status end_as = Status::none;
    bool answered = false;
    Status result = Status::none;
    std::string message;
    bool reported = false;
  };

  void on_frame(ByteView frame) override;
  void on_closed(std::string_view) override { hang_up(); }
  void obey(const wire::Orders& orders);

  std::string name_;
  const Clock& clock_;
  OnStart on_start_;
  std::unique_ptr<Link> link_;
  bool welcomed_ = false;
  bool leaving_ = false;
  bool tell_leaving_ = false;
  bool owes_heartbeat_ = false;
  std::uint64_t incarnation_ = 1;
  std::uint64_t connection_ = 0;
  std::uint64_t journal_ = 0;
  std::uint64_t mark_incarnation_ = 0;
  std::uint64_t mark_ = 0;
  std::map<RunId, Held> held_;
  std::string refusal_;
};

}  // namespace retick
