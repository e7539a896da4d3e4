// One page of a list. A cursor says where the next page begins, so a list that changes repeats and skips nothing else.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/api/call.h"

namespace retick::api {

Admitted<std::int64_t> read_whole_number(std::string_view name, std::string_view text, std::int64_t min,
                                         std::int64_t max);

// A query parameter that is a whole number, or `fallback` if it is missing or empty.
Admitted<std::int64_t> number_parameter(const Call& call, std::string_view name, std::int64_t fallback,
                                        std::int64_t min, std::int64_t max);

// The group that the query parameter `group` names, or none if it is missing or empty. The caller must see it.
Admitted<GroupId> group_parameter(const Call& call);

// Is offered the items of a list in the order of their keys.
class Page {
 public:
  // Reads `limit` and `cursor`.
  static Admitted<Page> of(const Call& call);

  // For a list in order of ids: a key that sorts as the id does, and the id at which this page begins.
  static std::string key(std::uint64_t id);
  std::uint64_t first_id() const;

  // Whether the item with this key belongs on the page, in which case add() it.
  bool wants(std::string_view key);
  void add(Shown item);
  bool complete() const { return next_.has_value(); }

  Admitted<> reply(Call& call);

 private:
  std::size_t limit_ = 0;
  std::string first_;
  std::optional<std::string> next_;
  std::vector<Shown> items_;
  std::size_t weight_ = 0;
};

}  // namespace retick::api
