#include "server/accounts/job_rights.h"

#include "server/commands/start_up.h"

namespace retick {

Admitted<> check_may_define(const Admission& admission, GroupId group) {
  const State& state = admission.state();
  RETICK_TRY(admission.roles().require(state, Role::operate, group));
  if (admission.roles().is_admin() || state.groups[group].name != kDefaultGroup) return {};
  return forbidden(
      "jobs of group {} run beside the server and can read its data, so only an admin of all groups may say what they "
      "do; name another group",
      quote(kDefaultGroup));
}

Admitted<> check_may_follow(const Admission& admission, std::string_view parent) {
  const Job* job = admission.state().find_job(parent);
  if (job == nullptr || admission.roles().sees(job->spec().group())) return {};
  return forbidden("to run after {}, which passes its result on, you need the role viewer in its group", quote(parent));
}

}  // namespace retick
