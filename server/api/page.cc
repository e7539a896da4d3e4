#include "server/api/page.h"

#include <boost/algorithm/hex.hpp>

#include <charconv>

#include "history/query.h"
#include "server/commands/values.h"

namespace retick::api {
namespace {

// A page of long scripts ends early.
constexpr std::size_t kPageWeightMax = 8 << 20;

}  // namespace

Admitted<std::int64_t> read_whole_number(std::string_view name, std::string_view text, std::int64_t min,
                                         std::int64_t max) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) {
    return invalid(name, "{} is not a whole number from {} to {}", quote(text), min, max);
  }
  RETICK_TRY(check_range(name, number, min, max));
  return number;
}

Admitted<std::int64_t> number_parameter(const Call& call, std::string_view name, std::int64_t fallback,
                                        std::int64_t min, std::int64_t max) {
  const std::string_view text = call.request.parameter(name).value_or("");
  return text.empty() ? fallback : read_whole_number(name, text, min, max);
}

Admitted<GroupId> group_parameter(const Call& call) {
  const std::string_view name = call.request.parameter("group").value_or("");
  if (name.empty()) return GroupId::none;
  RETICK_LET(group, group_named(call.state(), name));
  RETICK_TRY(call.caller.roles.require(call.state(), Role::viewer, group->id));
  return group->id;
}

Admitted<Page> Page::of(const Call& call) {
  RETICK_LET(limit, number_parameter(call, "limit", kPageSizeDefault, 1, kPageSizeMax));
  Page page;
  page.limit_ = static_cast<std::size_t>(limit);
  try {
    page.first_ = boost::algorithm::unhex(std::string(call.request.parameter("cursor").value_or("")));
  } catch (const boost::algorithm::hex_decode_error&) {
    return invalid("cursor", "must be the `next` of the page before");
  }
  return page;
}

std::string Page::key(std::uint64_t id) { return fmt::format("{:010}", id); }

std::uint64_t Page::first_id() const {
  std::uint64_t id = 0;
  std::from_chars(first_.data(), first_.data() + first_.size(), id);
  return id;
}

bool Page::wants(std::string_view key) {
  if (complete() || key < first_) return false;
  if (items_.size() == limit_ || weight_ >= kPageWeightMax) next_ = key;
  return !complete();
}

void Page::add(Shown item) {
  weight_ += item.weight;
  items_.push_back(std::move(item));
}

Admitted<> Page::reply(Call& call) {
  const std::string next = next_ ? '"' + boost::algorithm::hex_lower(*next_) + '"' : "null";
  return call.reply(200, R"({"items":[)", std::move(items_), R"(],"next":)" + next + '}');
}

}  // namespace retick::api
