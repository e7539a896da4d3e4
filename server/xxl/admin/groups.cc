#include "server/commands/groups.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "server/commands/xxl_groups.h"
#include "server/xxl/admin/handlers.h"
#include "server/xxl/admin/reading.h"
#include "server/xxl/admin/writing.h"
#include "server/xxl/jobs/job.h"

namespace retick::api::xxl {
namespace {

// A group that a registration has made has no title.
const std::string& title_of(const XxlGroup& group) { return group.title.empty() ? group.app : group.title; }

json::object group_json(const State& state, const Group& group) {
  const XxlGroup& xxl = *group.xxl;
  std::vector<std::string> addresses = xxl.addresses;
  if (addresses.empty()) {
    addresses.reserve(group.listed.size());
    for (const ExecutorId executor : group.listed) addresses.push_back(state.executors[executor].name);
  }
  return {{"id", xxl.number},
          {"appname", xxl.app},
          {"appName", xxl.app},
          {"title", title_of(xxl)},
          {"name", title_of(xxl)},
          {"addressType", xxl.addresses.empty() ? 0 : 1},
          {"addressList", null_if_empty(fmt::format("{}", fmt::join(addresses, ",")))},
          {"registryList", addresses.empty() ? json::value() : json::array(addresses.begin(), addresses.end())},
          {"updateTime", nullptr}};
}

Admitted<> check_label(std::string_view name, std::string_view text) {
  if (text.empty()) return invalid(name, "is required");
  return text.find_first_of("<>") == std::string_view::npos ? Admitted<>() : invalid(name, "must not hold < or >");
}

Admitted<std::vector<std::string>> typed_addresses(const Call& call, std::span<const std::string> before) {
  RETICK_LET(type, number(call, "addressType", 0));
  if (type != 0 && type != 1) return invalid("addressType", "is 0 for executors that register, or 1 for a typed list");
  if (type == 0) return std::vector<std::string>();
  std::vector<std::string> addresses = split_field(text_in(call, {"addressList"}));
  if (addresses.empty()) return invalid("addressList", "is required with addressType 1");
  const std::set<std::string_view> known(before.begin(), before.end());
  for (const std::string& address : addresses) {
    if (known.contains(address)) continue;
    RETICK_TRY(check_label("addressList", address));
    if (!address.starts_with("http://") && !address.starts_with("https://")) {
      return invalid("addressList", "{} must begin with http:// or https://", quote(address));
    }
  }
  return addresses;
}

// XXL-JOB's own rules hold for what the request changes, so that any group can be posted back as it was read.
Admitted<XxlGroup> read_group(const Call& call, const XxlGroup& before) {
  if (!text_in(call, {"accessToken"}).empty()) {
    return invalid("accessToken", "cannot be set here; leave it out, and make one with: retick group token GROUP");
  }
  XxlGroup group = before;
  RETICK_LET(typed_app, twin_in(call, "appname", "appName", before.app));
  const std::string app(trimmed_field(typed_app));
  if (app.empty() || app != before.app) {
    RETICK_TRY(check_label("appname", app));
    RETICK_TRY(check_length("appname", app, 4, 64));
    group.app = app;
  }
  RETICK_LET(title, twin_in(call, "title", "name", title_of(before)));
  if (title.empty() || title != title_of(before)) {
    RETICK_TRY(check_label("title", trimmed_field(title)));
    group.title = title;
  }
  RETICK_LET(addresses, typed_addresses(call, before.addresses));
  group.addresses = std::move(addresses);
  return group;
}

Admitted<const Group*> group_in_id(const Call& call) {
  RETICK_LET(asked, id(call));
  return seen_group(call, asked);
}

}  // namespace

Admitted<> list_groups(Call& call) {
  RETICK_LET(page, paging(call));
  const std::string app = text_in(call, {"appname", "appName"});
  const std::string title = text_in(call, {"title", "name"});
  std::map<std::tuple<std::string, std::string, std::uint32_t>, const Group*> sorted;
  for (const Group* group : xxl_groups(call.state())) {
    const XxlGroup& xxl = *group->xxl;
    if (call.caller.roles.sees(group->id) && contains(xxl.app, app) && contains(title_of(xxl), title)) {
      sorted[{boost::to_lower_copy(xxl.app), boost::to_lower_copy(title_of(xxl)), xxl.number}] = group;
    }
  }
  std::vector<Shown> items;
  for (std::size_t place = 0; const auto& [order, group] : sorted) {
    if (page.has(place++)) items.push_back(shown(group_json(call.state(), *group)));
  }
  return reply_page(call, std::move(items), sorted.size());
}

Admitted<> load_group(Call& call) {
  RETICK_LET(group, group_in_id(call));
  return reply(call, group_json(call.state(), *group));
}

Admitted<> save_group(Call& call) {
  RETICK_LET(group, read_group(call, {}));
  RETICK_TRY(add_xxl_group(*call.admission, "", std::move(group)));
  return reply(call);
}

Admitted<> update_group(Call& call) {
  RETICK_LET(group, group_in_id(call));
  RETICK_LET(wanted, read_group(call, *group->xxl));
  RETICK_TRY(set_xxl_group(*call.admission, *group, std::move(wanted)));
  return reply(call);
}

Admitted<> delete_group(Call& call) {
  RETICK_LET(group, group_in_id(call));
  if (xxl_groups(call.state()).size() == 1) {
    return conflict("", "it is the last group; to remove it all the same, use: retick group remove {}",
                    quote(group->name));
  }
  RETICK_TRY(remove_group(*call.admission, call.services.tokens, *group));
  return reply(call);
}

}  // namespace retick::api::xxl
