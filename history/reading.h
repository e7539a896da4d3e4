// One query's way into the journal: finds events through the index, as of the moment when the query began.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "history/index/index.h"
#include "history/record.h"
#include "history/sight.h"
#include "history/watch.h"

namespace retick::history {

// An event is found if it meets every part that is set.
struct Search {
  Traits kinds = kAllKinds;
  JobId job{};
  GroupId group{};
  std::string_view name;
  Seq first = 1;  // Unless it is above the base, the base's stand-ins are found first.
  Seq last = kLastSeq;
  bool troubles_only = false;                        // Only what Excerpt::troubles holds.
  bool from_journal = false;                         // Trusts nothing that the index says of a block but where it lies.
  std::function<bool(std::size_t block)> may_be_in;  // Only saves time: `matches` decides.
  std::function<bool(const Record&)> matches;
};

// Throws QueryFailed if the journal cannot be read.
class Reading {
 public:
  Reading(Journal journal, Index index, const Watch& watch, bool is_copy, const std::vector<GroupId>* groups = nullptr)
      : journal_(std::move(journal)),
        index_(std::move(index)),
        watch_(watch),
        is_copy_(is_copy),
        sight_(*this, groups) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;

  const Journal& journal() const { return journal_; }
  const Index& index() const { return index_; }
  const Base& base() const { return index_.base(); }
  const Watch& watch() const { return watch_; }
  // An export or a backup: that it ends says nothing about the server.
  bool is_copy() const { return is_copy_; }
  // find() ignores it: each answer leaves out what is not in it.
  Sight& sight() const { return sight_; }

  // Calls `each` with the block's events of these kinds, in order.
  void read_block(std::size_t number, Traits kinds, const std::function<void(const Record&)>& each) const;

  // In order, for as long as `each` returns true.
  void find(const Search& search, const Visitor& each) const;
  std::vector<Kept> find_all(const Search& search) const;
  std::optional<Kept> find_first(const Search& search) const;
  std::optional<Kept> find_last(const Search& search) const;

 private:
  bool read(Seq first, Seq last, Traits kinds, const auto& each) const;
  bool read_excerpt(std::size_t number, Excerpt which, Traits kinds, const Visitor& each) const;
  bool find_in(std::size_t number, const Search& search, const Visitor& each) const;
  bool find_in_base(const Search& search, const Visitor& each) const;

  Journal journal_;
  Index index_;
  const Watch& watch_;
  bool is_copy_;
  mutable Sight sight_;
};

}  // namespace retick::history
