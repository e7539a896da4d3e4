#include "server/accounts/users.h"

#include "server/xxl/import/import.h"

namespace retick::xxl_import {

Fate Import::carry_user(Stage& stage, UserRow& row, Reporter& report) {
  if (!user_names_.insert(fold_name(row.subject.name)).second) {
    return report.fail("refused", "another user has its name, but for the case of its letters");
  }
  if (!row.password) return report.fail("refused", row.password.error().text());
  ImportedUser user{.name = row.subject.name, .password = std::move(*row.password)};
  if (row.is_admin) {
    user.roles = Roles::all();
    row.permitted.clear();
  }
  for (const std::string& entry : row.permitted) {
    const auto group = groups_.find(listed_id(entry));
    if (group != groups_.end() && group->second != GroupId::none) {
      user.roles.grant(Role::operate, group->second);
    } else {
      report.add(Level::note, "dangling_permission", fmt::format("its group {} is not there", quote(entry)));
    }
  }

  const User* before = stage.users.named(user.name);
  const auto known = ledger_.users().find(row.subject.id);
  const bool was_removed = before == nullptr && known != ledger_.users().end() && known->second == user.name;
  if (was_removed && !may_bring_back(report)) return Fate::unchanged;
  const bool lacked_password = before == nullptr || before->password.kind == Password::Kind::stock;
  const auto done = terms_.dry_run ? stage.users.plan_import(user) : stage.users.import(stage.admission, user);
  if (!done) return report.fail("refused", done.error().text());
  if (user.password.kind == Password::Kind::stock && lacked_password) {
    report.add(Level::warning, "stock_password",
               "it has the stock password, and cannot log in until `retick user passwd` gives it another");
  }
  if (*done == UserImport::kept) {
    report.add(Level::note, "edit_kept", "what was set for this user in retick is kept");
  }
  if (*done != UserImport::added) return *done == UserImport::updated ? Fate::updated : Fate::unchanged;
  if (!terms_.dry_run) remember(stage, row.subject.id, user.name);
  return Fate::created;
}

void Import::report_gone_users(Stage& stage) const {
  for (const auto& [id, name] : ledger_.users()) {
    if (user_names_.contains(fold_name(name)) || stage.users.named(name) == nullptr) continue;
    Reporter(stage.findings, {"user", id, name})
        .add(Level::warning, "gone", "it is gone from the old centre, and stays a user until it is removed in retick");
  }
}

void Import::take(Stage& stage, UserRow& row) {
  Reporter report(stage.findings, row.subject);
  count(totals_.users, carry_user(stage, row, report));
}

}  // namespace retick::xxl_import
