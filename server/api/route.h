// A row of the route table. Each row says who may call it; access.cc enforces that before every step of its handler.
//
// What depends on a job's content is checked by the commands, through Admission::roles(): the group that a job is
// saved into, its parents, and that only an admin of all groups changes what runs beside the server.
#pragma once

#include <span>
#include <string_view>

#include "server/api/call.h"

namespace retick::api {

using Handler = Admitted<>(Call& call);

// Says which group a request is about. GroupId::none is all groups at once. It runs on the loop once the body has
// been read, and again before each later step. Its refusal is the answer.
using Scope = Admitted<GroupId>(const Call& call);

// For a row that lists, or that finds its groups in a body: the role in any one group will do, and the handler must
// show only what `call.caller.roles.sees()`, or leave the check to the commands.
inline constexpr GroupId kSomeGroup{0xFFFF'FFFF};

Scope all_groups, some_group;
// The first name in the path is that of a group, or of a job.
Scope group_in_path, job_in_path;

class Right {
 public:
  constexpr Right(Role needed, Scope& where) : role(needed), scope(&where) {}

  // No credential at all: health checks and logging in.
  static constexpr Right anyone() { return Right(false); }
  // Any credential that the row's front takes, whatever its roles. For Front::xxl_executor, the handler must then touch
  // only the groups that `call.caller.reaches()`.
  static constexpr Right any_credential() { return Right(true); }

  // A token for executors, or an admin of all groups, whose executors may join any.
  static constexpr Right executors() {
    Right right(Role::admin, all_groups);
    right.for_executors = true;
    return right;
  }

  Role role = Role::none;
  Scope* scope = nullptr;
  bool credential = true;
  bool for_executors = false;

 private:
  explicit constexpr Right(bool needs_credential) : credential(needs_credential) {}
};

constexpr std::string_view kAnyMethod = "*";
// Probes often add a parameter of their own to get past caches.
constexpr std::string_view kAnyQuery = "*";
constexpr bool kBody = true;

// Route{Front::xxl_admin, kAnyMethod, "/jobinfo/stop", xxl_stop_job, {Role::operate, job_in_id_field}}
//
// In XXL-JOB's fronts, the path is without the context path, and every row but a viewer's has `call.admission`.
struct Route {
  Front front;
  std::string_view method;
  std::string_view path;  // A "*" stands for a name.
  Handler* handler;
  Right right;
  // These two are for Front::api. XXL-JOB's fronts ignore what they do not know.
  std::string_view query;  // The parameters that it takes, with spaces between them.
  bool body = false;       // Whether its handler reads one.

  // Whether it may change state.
  bool writes() const { return front == Front::api ? method != "GET" : right.role != Role::viewer; }
};

// The whole table. To add rows, add the function that returns them to the list in route_table.cc.
std::span<const Route> all_routes();

}  // namespace retick::api
