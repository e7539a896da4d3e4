// Rows by id, in copy-on-write pages, so that a cut of a million rows costs a few thousand pointers.
//
// A row stays where it is until it is erased or the table is next cut. A Cut may be read from another thread while
// the table goes on changing. Where a row lies depends on history, so nothing that decides may use the order of
// for_each(): ids() and Cut::sorted() give a canonical one.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"

namespace retick {

template <typename Row>
class Table {
  static constexpr std::uint32_t kPageRows = 128;
  using Page = std::array<Row, kPageRows>;
  using Pages = std::vector<std::shared_ptr<Page>>;

 public:
  using Id = decltype(Row::id);

  class Cut {
   public:
    Cut() = default;
    explicit Cut(Pages pages) : pages_(std::move(pages)) {}

    void for_each(auto each) const { visit(pages_, each); }

    std::vector<const Row*> sorted() const {
      std::vector<const Row*> rows;
      for_each([&](const Row& row) { rows.push_back(&row); });
      const auto by_id = [](const Row* left, const Row* right) { return left->id < right->id; };
      if (!std::is_sorted(rows.begin(), rows.end(), by_id)) std::sort(rows.begin(), rows.end(), by_id);
      return rows;
    }

   private:
    Pages pages_;
  };

  std::size_t size() const { return places_.size(); }
  void reserve(std::size_t rows) { places_.reserve(rows); }

  Row* find(Id id) { return locate(id); }
  const Row* find(Id id) const { return locate(id); }
  Row& operator[](Id id) { return require(id); }
  const Row& operator[](Id id) const { return require(id); }

  Row& insert(Id id) {
    if (free_.empty()) grow();
    RETICK_CHECK(id != Id{} && places_.emplace(id, free_.back()).second);
    Row& row = own(free_.back());
    free_.pop_back();
    row.id = id;
    return row;
  }

  void erase(Id id) {
    const auto found = places_.find(id);
    RETICK_CHECK(found != places_.end());
    own(found->second) = Row{};
    free_.push_back(found->second);
    places_.erase(found);
  }

  // `each` must not change the table or keep the row.
  void for_each(auto each) const { visit(pages_, each); }

  // Of the rows that are `wanted`, in order.
  std::vector<Id> ids(auto wanted) const {
    std::vector<Id> found;
    for_each([&](const Row& row) {
      if (wanted(row)) found.push_back(row.id);
    });
    std::sort(found.begin(), found.end());
    return found;
  }

  Cut cut() const { return Cut(pages_); }

 private:
  static void visit(const Pages& pages, auto& each) {
    for (const auto& page : pages) {
      for (const Row& row : *page) {
        if (row.id != Id{}) each(row);
      }
    }
  }

  Row* locate(Id id) const {
    const auto found = places_.find(id);
    return found == places_.end() ? nullptr : &own(found->second);
  }

  Row& require(Id id) const {
    Row* row = locate(id);
    RETICK_CHECK(row != nullptr);
    return *row;
  }

  // Readers copy a shared page too: otherwise a later write would leave them holding the cut's row.
  Row& own(std::uint32_t place) const {
    std::shared_ptr<Page>& page = pages_[place / kPageRows];
    if (page.use_count() > 1) [[unlikely]] {
      page = std::make_shared<Page>(*page);
    }
    std::atomic_thread_fence(std::memory_order_acquire);  // After the last read by a cut that has let go.
    return (*page)[place % kPageRows];
  }

  void grow() {
    const auto first = static_cast<std::uint32_t>(pages_.size()) * kPageRows;
    pages_.push_back(std::make_shared<Page>());
    for (std::uint32_t row = kPageRows; row > 0; --row) free_.push_back(first + row - 1);
  }

  mutable Pages pages_;
  boost::unordered_flat_map<Id, std::uint32_t> places_;
  std::vector<std::uint32_t> free_;
};

}  // namespace retick
