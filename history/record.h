// Events as the history hands them about.
#pragma once

#include <functional>

#include "history/query.h"
#include "schemas/event.h"

namespace retick::history {

// Ends a query from wherever it has got to. History turns it into the answer, so it never leaves this folder.
struct QueryFailed {
  QueryError error;
};

// An event and its place. It is a view.
struct Record {
  Seq seq = 0;
  Instant time;
  Event event;
  bool from_base = false;  // It stands in for pruned events: its place and time are the base's, and it has no account.
};

// Says whether it wants more.
using Visitor = std::function<bool(const Record&)>;

// A Record that owns its bytes. Copies share them.
class Kept : public Record {
 public:
  explicit Kept(const Record& record) : Record(record), body_(record.event.body), text_(record.event.text) {
    event.body = body_.view();
    event.text = text_.view();
  }

  template <typename Body>
  const Body& body() const {
    RETICK_CHECK(event.as<Body>() != nullptr);
    return *event.as<Body>();
  }

 private:
  Bytes body_;
  Text text_;
};

// The root of an event's text, or null if it has none, or it was redacted.
template <typename Root>
const Root* text_as(TextView text) {
  return text.bytes().empty() ? nullptr : verified_root<Root>(text.bytes());
}

}  // namespace retick::history
