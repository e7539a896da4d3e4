// One query's way into the journal: finds events through the index, as of the moment when the query began.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "history/index/index.h"
#include "history/query.h"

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
};

// A Record that owns its bytes. Copies share them.
class Kept : public Record {
 public:
  explicit Kept(const Record& record);

  template <typename Body>
  const Body& body() const {
    RETICK_CHECK(event.as<Body>() != nullptr);
    return *event.as<Body>();
  }

 private:
  Bytes body_;
  Text text_;
};

// An event is found if it meets every part that is set.
struct Search {
  Traits kinds = kAllKinds;
  JobId job{};
  GroupId group{};
  std::string_view name;
  Seq first = 1;
  Seq last = kLastSeq;
  std::function<bool(std::size_t block)> may_be_in;  // Only saves time: `matches` decides.
  std::function<bool(const Record&)> matches;
};

// Throws QueryFailed if the journal cannot be read.
class Reading {
 public:
  Reading(Journal journal, Index index) : journal_(std::move(journal)), index_(std::move(index)) {}

  const Index& index() const { return index_; }

  // Calls `each` with the block's events of these kinds, in order.
  void read_block(std::size_t number, Traits kinds, const std::function<void(const Record&)>& each) const;

  // In order, for as long as `each` returns true.
  void find(const Search& search, const std::function<bool(const Record&)>& each) const;
  std::vector<Kept> find_all(const Search& search) const;
  std::optional<Kept> find_first(const Search& search) const;
  std::optional<Kept> find_last(const Search& search) const;

 private:
  bool read(Seq first, Seq last, Traits kinds, const auto& each) const;
  bool find_in(std::size_t number, const Search& search, const std::function<bool(const Record&)>& each) const;

  Journal journal_;
  Index index_;
};

// The root of an event's text, or null if it has none, or it was redacted.
template <typename Root>
const Root* text_as(TextView text) {
  return text.bytes().empty() ? nullptr : verified_root<Root>(text.bytes());
}

}  // namespace retick::history
