// What the fields of a request stand for.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "history/group_runs.h"
#include "server/api/xxl_front.h"

namespace retick {
struct XxlJob;
}

namespace retick::api::xxl {

// The first of these fields that was sent, or else empty.
std::string text_in(const Call& call, std::initializer_list<std::string_view> names);

// A field that has two names. Replies have both, so a caller may post back one changed and the other as `stored`.
Admitted<std::string> twin_in(const Call& call, std::string_view name, std::string_view twin, std::string_view stored);

// The zone of new jobs and of times without an offset: the old centre's if one was imported, and else the server's.
const std::string& centre_zone(const Call& call);

// In characters, as XXL-JOB counts.
Admitted<> check_length(std::string_view name, std::string_view text, std::ptrdiff_t min, std::ptrdiff_t max);

// These three find only what is in XXL-JOB groups, and leave rights to the route's scope.
Admitted<const Job*> job_in_id(const Call& call);
// The run is in `id`.
Admitted<const Job*> job_of_open_run(const Call& call);
// Null if there is none.
const Group* group_numbered(const State& state, std::int64_t group_number);

// An XXL-JOB group that the caller sees, by its number.
Admitted<const Group*> seen_group(const Call& call, std::int64_t group_number);
Admitted<const Group*> group_in(const Call& call, std::string_view name);

using GroupNumbers = std::map<GroupId, std::uint32_t>;
// The XXL-JOB groups that the caller sees: all of them, unless jobGroup is above 0.
Admitted<GroupNumbers> groups_asked(const Call& call);
GroupRuns runs_of(const GroupNumbers& groups);

// Sets the type and conf. Says whether they came as a bare cron expression, as they did before there were types.
// `before` is null unless a job is updated.
Admitted<bool> read_schedule(const Call& call, const XxlJob* before, XxlJob& job);

}  // namespace retick::api::xxl
