#include "server/xxl/import/import.h"

namespace retick::xxl_import {

Import::Merge Import::merge(std::string_view what, Digest here, Digest source, Digest imported,
                            Reporter& report) const {
  if (here == source) return Merge::same;
  if (here == imported) return Merge::take;
  if (terms_.overwrite) {
    report.add(Level::warning, "overwritten", fmt::format("an edit of its {} in retick is overwritten", what));
    return Merge::take;
  }
  if (source == imported) {
    report.add(Level::note, "edit_kept", fmt::format("an edit of its {} in retick is kept", what));
    return Merge::keep;
  }
  report.fail("conflict", fmt::format("its {} changed both in retick and in the old centre, and retick's is kept; make "
                                      "the two agree, or take the old centre's with --overwrite",
                                      what));
  return Merge::conflict;
}

bool Import::may_bring_back(Reporter& report) const {
  if (!terms_.overwrite) {
    report.add(Level::warning, "removed_here", "it was removed in retick, and stays so; --overwrite brings it back");
  }
  return terms_.overwrite;
}

const Job* Import::imported_job(const State& state, std::uint32_t id) const {
  const auto record = ledger_.jobs().find(id);
  const Job* job = record != ledger_.jobs().end() ? state.jobs.find(record->second.job) : nullptr;
  return job != nullptr && !job->removed && action_in(job->action).imported_id() == id ? job : nullptr;
}

}  // namespace retick::xxl_import
