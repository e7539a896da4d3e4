#include <fmt/format.h>

#include <algorithm>

#include "server/accounts/tokens.h"
#include "server/commands/xxl_groups.h"
#include "server/xxl/import/import.h"

namespace retick::xxl_import {
namespace {

constexpr std::string_view kStockToken = "default_token";

Digest group_digest(const XxlGroup& xxl) {
  return digest_of({xxl.app, xxl.title, fmt::format("{}", fmt::join(xxl.addresses, "\n"))});
}

XxlGroup xxl_of(const GroupRow& row) {
  return {.number = row.subject.id,
          .app = row.app.empty() ? fmt::format("group-{}", row.subject.id) : row.app,
          .title = row.title,
          .addresses = row.typed ? row.addresses : std::vector<std::string>()};
}

void remark_on_group(const GroupRow& row, Reporter& report) {
  const auto old = std::ranges::find_if(row.addresses, [](const auto& address) { return !address.contains("://"); });
  if (old != row.addresses.end()) {
    report.add(
        Level::warning, "old_executors",
        fmt::format("{} has no http://, so it is an executor of XXL-JOB 2.1.x, which retick cannot call; upgrade "
                    "such executors to 2.2 or later",
                    quote(*old)));
  }
  if (row.typed && row.addresses.empty()) {
    report.add(Level::warning, "empty_list", "its typed list is empty, so executors that register will now join it");
  }
  if (row.token == kStockToken) {
    report.add(Level::warning, "stock_token", "its access token is the one that XXL-JOB ships with, which all know");
  }
}

// Replaces the token that was `imported` last, and returns the new one's digest. Tokens made in retick stay.
Admitted<Digest> carry_token(Stage& stage, GroupId group, const std::string& secret, Digest imported) {
  const Digest wanted = secret.empty() ? 0 : digest_of({secret});
  if (wanted == imported) return wanted;
  if (!secret.empty()) RETICK_TRY(stage.tokens.issue_xxl(stage.admission, group, secret));
  const auto tokens = stage.tokens.of_xxl_group(group);
  const auto old = std::ranges::find(tokens, imported, [](const Token* token) { return digest_of({token->secret}); });
  if (old != tokens.end()) RETICK_TRY(stage.tokens.revoke(stage.admission, std::string((*old)->name)));
  return wanted;
}

}  // namespace

// One that executors or an operator made before the import, best with the same number.
const Group* Import::group_to_adopt(const State& state, const XxlGroup& xxl) const {
  std::vector<const Group*> candidates = xxl_groups_of_app(state, xxl.app);
  std::erase_if(candidates, [&](const Group* group) {
    const auto record = ledger_.groups().find(group->xxl->number);
    const auto taken = groups_.find(group->xxl->number);
    return (record != ledger_.groups().end() && record->second.group == group->id) ||
           (taken != groups_.end() && taken->second == group->id);
  });
  const auto same = std::ranges::find(candidates, xxl.number, [](const Group* group) { return group->xxl->number; });
  if (same != candidates.end()) return *same;
  return candidates.empty() ? nullptr : candidates.front();
}

Admitted<> Import::clear_number(Stage& stage, std::uint32_t number, const Group* owner, Reporter& report) const {
  const Group* other = xxl_group_numbered(stage.state(), number);
  if (other == nullptr || other == owner) return {};
  XxlGroup moved = *other->xxl;
  moved.number = terms_.last_group;
  for (const Group* group : xxl_groups(stage.state())) moved.number = std::max(moved.number, group->xxl->number);
  ++moved.number;
  RETICK_TRY(set_xxl_group(stage.admission, *other, moved));
  report.add(Level::note, "group_renumbered",
             fmt::format("the group {}, made in retick, had its id and now has {}", quote(other->name), moved.number));
  return {};
}

Admitted<GroupId> Import::place_group(Stage& stage, const XxlGroup& xxl, Reporter& report) const {
  const Group* adopted = group_to_adopt(stage.state(), xxl);
  RETICK_TRY(clear_number(stage, xxl.number, adopted, report));
  if (adopted != nullptr) {
    if (*adopted->xxl == xxl) return adopted->id;
    RETICK_TRY(set_xxl_group(stage.admission, *adopted, xxl));
    report.add(Level::note, "group_adopted",
               fmt::format("it takes over the group {}, which has its appname", quote(adopted->name)));
    return adopted->id;
  }
  RETICK_LET(group, add_xxl_group(stage.admission, "", xxl));
  if (group->name != xxl.app) {
    report.add(Level::note, "group_named", fmt::format("its name is taken, so it is called {}", quote(group->name)));
  }
  return group->id;
}

Fate Import::carry_group(Stage& stage, const GroupRow& row, Reporter& report) {
  if (!row.unreadable.empty()) return report.fail("refused", row.unreadable);
  const State& state = stage.state();
  const Seq seq_before = state.seq;
  const GroupId last_before = state.last_group;
  const XxlGroup xxl = xxl_of(row);
  const auto known = ledger_.groups().find(xxl.number);
  GroupRecord record = known != ledger_.groups().end() ? known->second : GroupRecord{};
  bool whole = true;

  if (const Group* group = state.groups.find(record.group); group != nullptr && group->xxl) {
    const Merge merged = merge("settings", group_digest(*group->xxl), group_digest(xxl), record.definition, report);
    whole = merged != Merge::conflict;
    if (merged == Merge::take) {
      const Admitted<> set = set_xxl_group(stage.admission, *group, xxl);
      if (!set) return report.fail("refused", set.error().text());
      record.definition = group_digest(xxl);
    }
  } else {
    if (record.group != GroupId::none && !may_bring_back(report)) return Fate::unchanged;
    const Admitted<GroupId> placed = place_group(stage, xxl, report);
    if (!placed) return report.fail("refused", placed.error().text());
    record = {.group = *placed, .definition = group_digest(xxl)};
  }
  groups_[xxl.number] = record.group;
  remark_on_group(row, report);
  if (state.groups[record.group].paused) {
    report.add(Level::warning, "group_paused",
               "it is paused in retick, so none of its jobs fires, released or not, until `retick group resume`");
  }

  if (const Admitted<Digest> token = carry_token(stage, record.group, row.token, record.token)) {
    record.token = *token;
  } else {
    whole = false;
    report.fail("refused", token.error().text());
  }
  if (state.seq != seq_before) remember(stage, xxl.number, record);
  if (!whole) return Fate::failed;
  if (state.last_group != last_before) return Fate::created;
  return state.seq != seq_before ? Fate::updated : Fate::unchanged;
}

void Import::take(Stage& stage, GroupRow& row) {
  Reporter report(stage.findings, row.subject);
  const std::uint32_t id = row.subject.id;
  const bool is_new = id != 0 && groups_.emplace(id, GroupId::none).second;
  count(totals_.groups, is_new ? carry_group(stage, row, report) : report.fail("refused", std::string(kBadId)));
}

}  // namespace retick::xxl_import
