// One import, from its first piece to its last: groups, then jobs and users, then the links between jobs.
//
// Each row is carried over whole, in one turn of the loop, or not at all, and a row that has not changed journals
// nothing. So an import can be cut off anywhere and begun again. It never resumes a job, nor pauses one.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "server/xxl/import/ledger.h"
#include "server/xxl/import/links.h"
#include "server/xxl/import/rows.h"

namespace retick {
class Tokens;
class Users;
}  // namespace retick

namespace retick::xxl_import {

// What one piece works on: the server itself, or a Rehearsal.
struct Stage {
  Admission& admission;
  Tokens& tokens;
  Users& users;  // Always the server's, so a dry run only asks them.
  Findings& findings;

  const State& state() const { return admission.state(); }
};

struct Totals {
  using ByFate = std::array<std::uint64_t, 4>;

  ByFate groups{};
  ByFate jobs{};
  ByFate users{};
  std::uint64_t held = 0;    // Jobs that await their release.
  std::uint64_t active = 0;  // Jobs that run here already.
};

class Import {
 public:
  Import(Terms terms, Ledger ledger) : terms_(std::move(terms)), ledger_(std::move(ledger)) {}

  // Neither changes once the jobs are all in, so a worker may then read them.
  const Terms& terms() const { return terms_; }
  const Children& children() const { return children_; }

  void take(Stage& stage, GroupRow& row);
  void take(Stage& stage, JobRow& row);
  void take(Stage& stage, UserRow& row);

  bool has_links() const { return links_.has_value(); }
  // From plan_links(children()).
  void set_links(std::vector<JobLinks> links) { links_ = std::move(links); }
  // Does a bounded part of what remains. True once nothing does.
  bool finish_some(Stage& stage);
  const Totals& totals() const { return totals_; }
  // The jobs here whose latest change in the old centre was not taken.
  const std::set<JobId>& stale() const { return stale_; }

 private:
  enum class Merge { same, take, keep, conflict };

  // Decides between what is `here` and at the `source`, given what was `imported` last, and reports an edit here.
  Merge merge(std::string_view what, Digest here, Digest source, Digest imported, Reporter& report) const;
  // False, with a finding, unless the import may make it again.
  bool may_bring_back(Reporter& report) const;
  const Job* imported_job(const State& state, std::uint32_t id) const;
  void remember(Stage& stage, std::uint32_t id, const auto& record) {
    ledger_.put_centre(stage.admission, terms_.centre);
    ledger_.put(stage.admission, id, record);
  }

  // groups.cc
  Fate carry_group(Stage& stage, const GroupRow& row, Reporter& report);
  const Group* group_to_adopt(const State& state, const XxlGroup& xxl) const;
  Admitted<> clear_number(Stage& stage, std::uint32_t number, const Group* owner, Reporter& report) const;
  Admitted<GroupId> place_group(Stage& stage, const XxlGroup& xxl, Reporter& report) const;

  // jobs.cc
  Admitted<> reserve_ids(Stage& stage);
  Fate carry_job(Stage& stage, JobRow& row, Reporter& report);
  Admitted<> create_job(Stage& stage, JobRow& row);
  Admitted<Merge> update_job(Stage& stage, const Job& job, JobRow& row, Reporter& report);
  void update_mark(Stage& stage, const Job& job, const JobRow& row, Reporter& report);
  void set_mark(Stage& stage, const Job& job, Mark mark);

  // users.cc
  Fate carry_user(Stage& stage, UserRow& row, Reporter& report);
  void report_gone_users(Stage& stage) const;

  // finish.cc
  void link(Stage& stage, const JobLinks& links);
  Admitted<Merge> set_parents(Stage& stage, const Job& job, const JobLinks& links, Reporter& report);
  void report_gone_job(Stage& stage, std::uint32_t id);
  void report_gone_groups(Stage& stage) const;

  Terms terms_;
  Ledger ledger_;
  Totals totals_;
  std::set<JobId> stale_;

  std::map<std::int64_t, GroupId> groups_;  // By id in the old centre; none if it was not carried over.
  std::map<std::uint32_t, Fate> job_fates_;
  std::set<std::string> user_names_;
  Children children_;

  std::optional<std::vector<JobLinks>> links_;
  std::size_t linked_ = 0;
  std::uint32_t sought_up_to_ = 0;  // In the ledger, for jobs that have gone.
};

inline constexpr std::string_view kBadId = "its id is not from 1 to 2147483647, or another row has it too";

inline void count(Totals::ByFate& counts, Fate fate) { ++counts[std::to_underlying(fate)]; }

}  // namespace retick::xxl_import
