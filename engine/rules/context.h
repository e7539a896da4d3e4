// What the rules work with. They read the state, and change it only by deciding.
//
// A decision takes effect at once. A reference to a row lasts across decisions, until one of them erases the row.
#pragma once

#include <vector>

#include "engine/agenda/agenda.h"
#include "engine/engine.h"
#include "engine/rules/hash_ring.h"

namespace retick {

class Context {
 public:
  // A job in which a run has ended, on that executor if any, so that what waited for it may go on.
  struct Vacancy {
    JobId job{};
    ExecutorId executor{};
  };

  explicit Context(State state) : state_(std::move(state)), agenda(state_) {}

  const State& state() const { return state_; }

  void record(const Event& event) {
    events.add(event);
    agenda.apply(state_, event);
  }

  template <typename Decision>
  void decide(const Decision& decision, TextView text = {}) {
    static_assert(!is_input(kKindOf<Decision>));
    record(Event::of(decision, text));
  }

 private:
  State state_;

 public:
  Agenda agenda;
  HashRings hash_rings;
  EventBuffer events;
  Orders orders;
  std::vector<Vacancy> vacancies;  // Empty between steps.
};

}  // namespace retick
