// Lists, which the API and the history both answer a page at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/cli/client/client.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {

// Answers with {"items", "next"}, given the fields limit and cursor.
using Pages = std::function<Outcome<Object>(QueryFields paging)>;

// The client must outlive it.
Pages api_pages(Client& client, std::string collection, QueryFields filter = {});

// Visits up to `limit` items, or all if it is 0. Says whether there are more.
Outcome<bool> visit_items(const Pages& pages, std::uint64_t limit, const std::function<void(const Object&)>& visit);
void note_more(std::uint64_t shown);

Outcome<std::vector<Object>> all_items(const Pages& pages);

inline constexpr Option kLimitOption{.name = "limit",
                                     .value = "N",
                                     .help = "Show at most N; 0 is all, as --json is by default",
                                     .type = Type::number,
                                     .max = kIdMax};

struct Listing {
  Row headings;
  std::function<Row(const Object&)> row;
  std::string if_empty;
  std::uint64_t rows = 100;  // Without --limit.
};

// A table that says when there is more, or under --json one item a line.
Outcome<> print_list(const Arguments& arguments, const Pages& pages, const Listing& listing);

}  // namespace retick::cli
