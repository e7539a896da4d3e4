// What the journal may say of triggers and runs, given what it has said so far and what really happened.
#pragma once

#include "tests/simulator/checks/book.h"
#include "tests/simulator/stage/stage.h"

namespace retick::sim {

// Call before the book takes the event.
void check_run_rules(const Stage& stage, const Book& book, const Event& event);

// Call once all decisions on an input are in.
void check_queues(const Book& book);

// Whether a pause lets a run of this trigger go: an operator has asked for it by name.
bool outlives_pause(const Book& book, RunId run);

}  // namespace retick::sim
