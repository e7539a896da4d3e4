// Rows by id, in copy-on-write pages, so that a cut of a million rows costs 16,000 pointers.
//
// A row stays where it is until it is erased or the table is next cut. A Cut may be read from another thread while
// the table goes on changing. Where a row lies depends on history, so nothing that decides may use the order of
// for_each(): ids() and Cut::sorted() give a canonical one.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/result.h"
#include "engine/state/row_places.h"

namespace retick {

template <typename Row>
class Table {
  static constexpr std::uint32_t kPageRows = 64;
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

  Row* find(Id id) { return locate(id); }
  const Row* find(Id id) const { return locate(id); }
  Row& operator[](Id id) { return require(id); }
  const Row& operator[](Id id) const { return require(id); }

  Row& insert(Id id) {
    RETICK_CHECK(id != Id{});
    const std::uint32_t place = take_free_place();
    places_.insert(id, place);
    Row& row = own(place);
    row.id = id;
    return row;
  }

  void erase(Id id) {
    const std::uint32_t place = places_.erase(id);
    own(place) = Row{};
    std::uint64_t& free = free_[place / kPageRows];
    if (free == 0) roomy_pages_.push_back(place / kPageRows);
    free |= std::uint64_t{1} << (place % kPageRows);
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
    const std::uint32_t place = places_.find(id);
    return place == RowPlaces<Id>::kNone ? nullptr : &own(place);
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

  // It fills one page at a time, in order, so that rows that are made together lie together.
  std::uint32_t take_free_place() {
    if (roomy_pages_.empty()) {
      roomy_pages_.push_back(static_cast<std::uint32_t>(pages_.size()));
      pages_.push_back(std::make_shared<Page>());
      free_.push_back(UINT64_MAX);
    }
    const std::uint32_t page = roomy_pages_.back();
    const auto row = static_cast<std::uint32_t>(std::countr_zero(free_[page]));
    free_[page] &= free_[page] - 1;
    if (free_[page] == 0) roomy_pages_.pop_back();
    return (page * kPageRows) + row;
  }

  mutable Pages pages_;
  RowPlaces<Id> places_;
  std::vector<std::uint64_t> free_;  // By page: a bit for each free row.
  std::vector<std::uint32_t> roomy_pages_;
};

}  // namespace retick
