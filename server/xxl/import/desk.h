// Holds the imports that are under way between their pieces: one real one, and one dry run. A new one replaces the
// last, so an import that was cut off is in nobody's way. Call it on the loop thread, and destroy the Workers first.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "server/api/route.h"
#include "server/xxl/import/standing.h"
#include "transport/timer.h"

namespace retick::xxl_import {

struct Session;
struct Terms;

class Desk {
 public:
  Desk(Loop& loop, Workers& workers, const Journal& journal);

  Admitted<> post_piece(api::Call& call);
  Admitted<> post_release(api::Call& call) const;

  const Standing& standing() const { return standing_; }

 private:
  struct Seat {
    std::string id;
    std::shared_ptr<Session> session;  // Null until the caller is told the id.
    Timer idle;
  };

  Admitted<> begin(api::Call& call, Terms terms);
  Admitted<Seat*> seat_of(std::string_view id);
  void close(Seat& seat);

  // `read()` gives the rows, on a worker.
  Admitted<> take_rows(api::Call& call, const std::string& id, const auto& read);
  Admitted<> finish(api::Call& call, Seat& seat);

  Workers& workers_;
  const Journal& journal_;
  std::array<Seat, 2> seats_;  // By Terms::dry_run.
  Standing standing_;
};

std::span<const api::Route> routes();

}  // namespace retick::xxl_import
