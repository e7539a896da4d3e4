// What follows when an operator changes a job, or something that jobs depend on.
#pragma once

#include "engine/rules/context.h"

namespace retick::rules {

// A job as it was before it was saved.
struct Former {
  Bytes spec;  // Empty for a new job.
  std::shared_ptr<const Cron> cron;
  Reason hold = Reason::none;
};

Former former_of(const State& state, JobId job);

void job_saved(Context& context, const Job& job, const Former& former);
// After a pause, a resume or a removal. `released` is the reason to record if the job may now run.
void hold_changed(Context& context, const Job& job, Reason released);
void group_hold_changed(Context& context, GroupId group);
void restored(Context& context);
void released(Context& context);
void zone_changed(Context& context, std::string_view zone, const Zone* former);
void calendar_changed(Context& context, std::string_view calendar, const Calendar* former);

}  // namespace retick::rules
