#include "tools/cli/client/listing.h"

#include <algorithm>

namespace retick::cli {
namespace {

// Each page of the history looks up its jobs among all that there are, so the pages of a long list grow.
constexpr std::uint64_t kFirstPageSize = 1'000;

}  // namespace

Outcome<bool> visit_items(const Pages& pages, std::uint64_t limit, const std::function<void(const Object&)>& visit) {
  // Asking for one more than is wanted tells a list that ends here from one that goes on.
  std::uint64_t left = limit == 0 ? kIdMax : limit;
  std::string cursor;
  for (std::uint64_t size = kFirstPageSize;; size = std::min(size + kFirstPageSize / 2, kPageSizeMax)) {
    RETICK_LET(page, pages({{"limit", std::to_string(std::min(left + 1, size))}, {"cursor", cursor}}));
    const GatheredOutput gathered;
    for (const json::value& item : list_at(page, "items")) {
      if (left-- == 0) return true;
      visit(item.as_object());
    }
    cursor = text_at(page, "next");
    if (cursor.empty()) return false;
  }
}

Pages api_pages(Client& client, std::string collection, QueryFields filter) {
  return [&client, collection = std::move(collection), filter = std::move(filter)](QueryFields fields) {
    fields.insert(fields.end(), filter.begin(), filter.end());
    return client.get(api_path({collection}, fields));
  };
}

Outcome<std::vector<Object>> all_items(const Pages& pages) {
  std::vector<Object> items;
  RETICK_TRY(visit_items(pages, 0, [&](const Object& item) { items.push_back(item); }));
  return items;
}

void note_more(std::uint64_t shown) {
  note("There are more than these {}; --limit N shows more, and --limit 0 all.", shown);
}

Outcome<> print_list(const Arguments& arguments, const Pages& pages, const Listing& listing) {
  if (arguments.json()) {
    RETICK_TRY(visit_items(pages, arguments.number("limit"), print_json));
    return {};
  }
  std::vector<Row> rows{listing.headings};
  const std::uint64_t limit = arguments.number("limit", listing.rows);
  RETICK_LET(more, visit_items(pages, limit, [&](const Object& item) { rows.push_back(listing.row(item)); }));
  if (rows.size() == 1) {
    say_line(listing.if_empty);
  } else {
    print_table(rows);
  }
  if (more) note_more(limit);
  return {};
}

}  // namespace retick::cli
