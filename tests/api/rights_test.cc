// Every row of the real route table with every kind of credential, and what each role sees of other groups.
#include <set>

#include "server/api/route.h"
#include "tests/api/logins.h"
#include "tests/harness/checks.h"

namespace retick {
namespace {

using api::Front;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string key_of(const api::Route& route) { return fmt::format("{} {}", route.method, route.path); }

std::string declared(const api::Right& right) {
  if (!right.credential) return "anyone";
  if (right.for_executors) return "executors";
  if (right.scope == nullptr) return "any credential";
  const char* where = right.scope == api::all_groups ? "all" : right.scope == api::some_group ? "some" : "its group";
  return fmt::format("{} of {}", role_name(right.role), where);
}

// What a row must declare. One that is not here must need a role, and more than a viewer's if it changes anything.
const std::map<std::string, std::vector<std::string>> kPinned{
    {"anyone",
     {"GET /healthz", "GET /readyz", "POST /login", "POST /auth/doLogin", "POST /logout", "POST /auth/logout",
      "* /toLogin"}},
    {"any credential",
     {"* /user/updatePwd", "* /auth/updatePwd", "POST /api/registry", "POST /api/registryRemove",
      "POST /api/callback"}},
    {"executors", {"GET /api/v1/connect"}},
    {"admin of all",
     {"POST /api/v1/release",
      "POST /api/v1/groups",
      "DELETE /api/v1/groups/*",
      "PUT /api/v1/calendars/*",
      "DELETE /api/v1/calendars/*",
      "POST /api/v1/tokens",
      "GET /api/v1/users",
      "POST /api/v1/users",
      "GET /api/v1/users/*",
      "PATCH /api/v1/users/*",
      "PUT /api/v1/users/*/password",
      "DELETE /api/v1/users/*",
      "GET /api/v1/replay/state",
      "GET /api/v1/replay/diff",
      "GET /api/v1/replay/steps",
      "GET /api/v1/replay/verify",
      "GET /api/v1/replay/export",
      "POST /api/v1/jobs/*/what-if",
      "* /user/pageList",
      "* /user/add",
      "* /user/insert",
      "* /user/update",
      "* /user/remove",
      "* /user/delete"}},
    {"admin of its group",
     {"PATCH /api/v1/groups/*", "POST /api/v1/groups/*/token", "POST /api/v1/groups/*/pause",
      "DELETE /api/v1/tokens/*"}},
    {"operator of some", {"POST /api/v1/jobs"}},
    {"operator of its group",
     {"PATCH /api/v1/jobs/*", "DELETE /api/v1/jobs/*", "POST /api/v1/jobs/*/run", "POST /api/v1/jobs/*/pause",
      "POST /api/v1/jobs/*/backfill", "POST /api/v1/jobs/*/rollback", "POST /api/v1/runs/*/kill",
      "POST /api/v1/groups/*/executors/*/drain"}},
    {"viewer of all", {"GET /api/v1/audit/digest"}},
    {"viewer of its group", {"GET /api/v1/jobs/*", "GET /api/v1/jobs/*/scripts", "GET /api/v1/runs/*/output"}},
};

TEST(RouteTable, RowsDeclareThePinnedRightsAndNoOtherRowIsOpen) {
  std::map<std::string, std::string> pinned;
  for (const auto& [right, keys] : kPinned) {
    for (const std::string& key : keys) pinned.emplace(key, right);
  }
  for (const api::Route& route : api::all_routes()) {
    SCOPED_TRACE(key_of(route));
    if (const auto pin = pinned.extract(key_of(route))) {
      EXPECT_EQ(declared(route.right), pin.mapped());
    } else {
      EXPECT_GE(route.right.role, route.writes() ? Role::operate : Role::viewer);
    }
    if (route.path.starts_with("/api/v1/import")) {
      EXPECT_EQ(declared(route.right), "admin of all");
    }
  }
  EXPECT_THAT(pinned, testing::IsEmpty()) << "these routes are gone";
}

// Who is asking, with what they may do in the group `billing`, in all groups, and in their best.
struct Asker {
  std::string header;
  std::set<Front> fronts;
  Role here = Role::none;
  Role everywhere = Role::none;
  Role best = Role::none;
  bool is_executor = false;

  // `aimed` requests are about billing.
  bool may(const api::Route& route, bool aimed) const {
    const api::Right& right = route.right;
    if (!right.credential) return true;
    if (!fronts.contains(route.front)) return false;
    if (is_executor) return right.for_executors;
    if (right.scope == api::all_groups) return everywhere >= right.role;
    return (aimed ? here : best) >= right.role;
  }
};

class Rights : public ApiTest {
 protected:
  Rights() : ApiTest({"--xxl-token", "fleet-secret"}) {}

  std::string token(const std::string& name, const json::array& roles) const {
    return text_of(post("tokens", json::serialize(json::object{{"name", name}, {"roles", roles}}))["token"]);
  }
  ApiReply as(const std::string& secret, const std::string& method, const std::string& path,
              const std::string& body = {}) const {
    return http_call(method, server.url() + "/api/v1/" + path, secret, body);
  }
  std::string run_of(const std::string& job) const { return json::serialize(post("jobs/" + job + "/run")["id"]); }

  std::map<std::string, Asker> all_askers() const {
    std::map<std::string, Asker> askers{{"nobody", {"Accept: */*"}}};
    const std::string bearer = "Authorization: Bearer ";
    const std::string access = "XXL-JOB-ACCESS-TOKEN: ";
    for (const Role role : {Role::viewer, Role::operate, Role::admin}) {
      for (const std::string group : {"", ":billing", ":other"}) {
        const std::string name = fmt::format("{}{}", role_name(role), group);
        const std::string secret = token("t-" + name, {json::string(name)});
        Asker asker{bearer + secret,
                    {Front::api},
                    group != ":other" ? role : Role::none,
                    group.empty() ? role : Role::none,
                    role};
        askers["token " + name] = asker;
        post("users", new_user(name, {json::string(name)}));
        asker.header = cookie_of(log_in(server.url() + "/login", name));
        asker.fronts = {Front::xxl_admin};
        askers["user " + name] = asker;
      }
    }
    const auto secret_of = [&](const std::string& group) {
      return text_of(post("groups/" + group + "/token")["token"]);
    };
    const std::set<Front> own{Front::xxl_job_api, Front::xxl_executor};
    askers["billing's own"] = {access + secret_of("billing"), own, Role::operate, Role::none, Role::operate};
    askers["other's own"] = {access + secret_of("other"), own, Role::none, Role::none, Role::operate};
    askers["the fleet"] = {access + "fleet-secret", {Front::xxl_executor}};
    askers["an executor"] = {.header = bearer + secret_of("default"), .fronts = {Front::api}, .is_executor = true};
    // Each credential in another's place.
    const std::string cookie = askers["user admin"].header;
    askers["own as bearer"] = {bearer + secret_of("billing")};
    askers["cookie as bearer"] = {bearer + cookie.substr(cookie.find('=') + 1)};
    askers["admin as access token"] = {access + server.admin_token()};
    askers["executor as access token"] = {access + secret_of("default")};
    askers["admin as cookie"] = {"Cookie: XXL_JOB_LOGIN_IDENTITY=" + server.admin_token()};
    return askers;
  }

  // Things of billing's for a request to be about. An allowed request may use them up.
  void stock_up() {
    if (server.call("GET", "jobs/hidden-job").status == 404) {
      job_ = json::serialize(add_job("hidden-job", R"("group":"billing","overlap":"allow")")["id"]);
    }
    post("jobs/hidden-job/resume");
    run_ = run_of("hidden-job");
    token_ = text_of(post("groups/billing/token")["name"]);
  }

  ApiReply ask(const api::Route& route, const Asker& asker) const {
    const std::map<std::string, std::string> names{{"jobs", "hidden-job"}, {"groups", "billing"}, {"runs", run_},
                                                   {"tokens", token_},     {"users", "absent"},   {"calendars", "c"},
                                                   {"executors", "absent"}};
    std::string path(route.path);
    for (std::size_t star = path.find('*'); star != std::string::npos; star = path.find('*')) {
      const std::size_t start = path.rfind('/', star - 2) + 1;
      path.replace(star, 1, names.at(path.substr(start, star - 1 - start)));
    }
    std::string id = path.starts_with("/jobgroup") ? "1" : path.starts_with("/joblog") ? run_ : job_;
    if (path.starts_with("/user/")) id = "9999";  // The job's id is also that of a user who has yet to ask.
    std::string body;
    if (route.front == Front::xxl_admin) {
      body = form_body({{"id", id}, {"jobGroup", "1"}, {"jobId", job_}, {"logId", run_}});
    } else if (route.front == Front::xxl_job_api) {
      body = fmt::format(R"({{"id":{},"jobGroup":1}})", id);
    }
    const std::string method(route.method == api::kAnyMethod ? "POST" : route.method);
    return http_send(method, server.url() + path, {route.right.credential ? asker.header : "Accept: */*"}, body);
  }

  static bool is_denied(const ApiReply& reply) {
    return reply.status == 401 || reply.status == 403 || reply.body.contains("not login for") ||
           reply.body.contains("needs the role") || reply.body.contains("access token is wrong");
  }
  std::size_t commands() const {
    return std::ranges::count_if(server.list("audit"), [](const json::value& event) {
      const json::value* account = event.as_object().if_contains("account");
      return account != nullptr && account->is_string() && !account->as_string().empty();
    });
  }

  std::string job_;
  std::string run_;
  std::string token_;
};

TEST_F(Rights, EveryRouteTakesExactlyThoseWithItsRight) {
  ASSERT_EQ(post("groups", R"({"name":"billing","xxl":true})")["number"], 1);
  post("groups", R"({"name":"other","xxl":true})");
  const std::map<std::string, Asker> askers = all_askers();
  const auto is_aimed = [](const api::Route& route) { return route.right.scope != api::some_group; };

  stock_up();
  const std::size_t before = commands();
  ASSERT_GT(before, 0U);
  for (const api::Route& route : api::all_routes()) {
    for (const auto& [name, asker] : askers) {
      // Those who get no further than the handler of a list must see nothing of billing's, and change nothing.
      const bool is_outsider = asker.may(route, false) && !asker.may(route, true);
      if (asker.may(route, true)) continue;
      const ApiReply reply = ask(route, asker);
      SCOPED_TRACE(fmt::format("{} as {}: {} {}", key_of(route), name, reply.status, reply.body));
      EXPECT_TRUE(is_denied(reply) || (is_outsider && !is_aimed(route)));
      if (asker.here == Role::none && !route.path.ends_with("/why")) {
        EXPECT_THAT(reply.body, Not(HasSubstr("hidden-job")));
        EXPECT_THAT(reply.body, Not(HasSubstr("billing")));
      }
    }
  }
  EXPECT_EQ(commands(), before);

  for (const api::Route& route : api::all_routes()) {
    for (const auto& [name, asker] : askers) {
      if (!asker.may(route, true)) continue;
      const ApiReply reply = ask(route, asker);
      EXPECT_FALSE(is_denied(reply)) << key_of(route) << " as " << name << ": " << reply.body;
      EXPECT_NE(reply.status, 0) << key_of(route);
      if (route.writes() && route.right.scope != nullptr && route.right.scope != api::all_groups) stock_up();
    }
  }
}

TEST_F(Rights, WhatAJobSaysIsCheckedToo) {
  for (const char* group : {"a", "b", "c"}) post("groups", fmt::format(R"({{"name":"{}"}})", group));
  for (const char* group : {"a", "b", "c", "default"}) add_job(group, fmt::format(R"("group":"{}")", group));
  const std::string secret = token("t", {"operator:a", "viewer:b", "admin:default"});
  const auto expect_forbidden = [&](const char* method, const char* path, const char* body, const char* detail) {
    expect_problem(as(secret, method, path, body), 403, "", detail);
  };
  expect_forbidden("POST", "jobs", R"([{"name":"x","group":"a","shell":":"},{"name":"y","group":"b","shell":":"}])",
                   "operator in group");
  expect_forbidden("PATCH", "jobs/a", R"({"group":"b"})", "operator in group");
  expect_forbidden("PATCH", "jobs/b", R"({"group":"a"})", "operator in group");
  expect_forbidden("PATCH", "jobs/a", R"({"after":["c"]})", "passes its result on");
  expect_forbidden("POST", "jobs", R"({"name":"x","shell":":"})", "beside the server");
  expect_forbidden("PATCH", "jobs/default", R"({"param":"x"})", "beside the server");
  expect_forbidden("PATCH", "jobs/default", R"({"group":"a"})", "beside the server");
  expect_forbidden("PATCH", "jobs/a", R"({"group":"default"})", "beside the server");
  expect_forbidden("POST", "jobs/default/run", R"({"param":""})", "beside the server");
  EXPECT_THAT(server.list("audit?account=t"), testing::IsEmpty());
  EXPECT_EQ(as(secret, "POST", "jobs/default/run").status, 202);
  EXPECT_EQ(as(secret, "PATCH", "jobs/a", R"({"after":["b"]})").status, 200);

  // With a shared token, an address or an app reaches other groups' executors.
  post("groups", R"({"name":"x","xxl":true})");
  const std::string owner = token("owner", {"admin:x"});
  EXPECT_EQ(as(owner, "PATCH", "groups/x", R"({"title":"X"})").status, 200);
  expect_problem(as(owner, "PATCH", "groups/x", R"({"app":"payroll"})"), 403, "", "all groups");

  server.must("DELETE", "groups/x");
  post("groups", R"({"name":"x"})");
  EXPECT_EQ(as(owner, "GET", "groups/x").status, 403);
}

TEST_F(Rights, HistoryShowsNoOtherGroupsDataAfterAMoveOrARemoval) {
  post("groups", R"({"name":"old"})");
  post("groups", R"({"name":"new"})");
  const auto executor = server.start_executor("old-1", {"--group", "old", "--token", server.admin_token()});
  post("jobs", R"({"name":"j","group":"old","shell":"echo salaries; exit 1","every":"1h"})");
  post("jobs", R"({"name":"parent","group":"old","shell":"echo salaries; exit 1"})");
  post("jobs", R"({"name":"child","group":"new","shell":":","after":["parent"]})");
  const std::string early = run_of("j");
  const std::string parents = run_of("parent");
  ASSERT_TRUE(becomes(server, early, "failed"));
  ASSERT_TRUE(becomes(server, parents, "failed"));
  const std::string old_team = token("old", {"viewer:old"});
  const std::string new_team = token("new", {"viewer:new"});
  EXPECT_EQ(as(old_team, "GET", "runs/" + early + "/output").body, "salaries\n");

  const auto due = [&](const std::string& run) { return text_of(get("runs/" + run)["due"]); };
  const std::string why_child = "jobs/child/why?at=" + due(parents);
  edit("j", R"({"group":"new","shell":"echo invoices"})");
  const std::string late = run_of("j");
  post("runs/" + late + "/kill");
  server.must("DELETE", "jobs/j");

  for (const std::string& path :
       Words{"runs", "runs?job=j", "runs/" + early, "runs/" + early + "/output", "runs/" + parents, "audit",
             "audit?job=j", "audit?run=" + early, "audit?executor=old-1", "audit?format=csv", "missed",
             "jobs/j/why?at=" + due(early), "jobs/j/why?since=2020-01-01", why_child,
             "jobs/child/why?since=2020-01-01"}) {
    std::string body = as(new_team, "GET", path).body;
    if (path.contains("old-1")) body.erase(body.find("old-1"), 5);
    EXPECT_THAT(body, Not(testing::AnyOf(HasSubstr("salaries"), HasSubstr("old-1"), HasSubstr("exit code")))) << path;
    EXPECT_THAT(as(old_team, "GET", path).body, Not(HasSubstr("invoices"))) << path;
  }
  const auto runs = [&](const std::string& secret) {
    Words ids;
    const json::value page = as(secret, "GET", "runs").json();
    for (const json::value& run : page.at("items").as_array()) ids.push_back(json::serialize(run.at("id")));
    return ids;
  };
  EXPECT_THAT(runs(new_team), ElementsAre(late));
  EXPECT_THAT(runs(old_team), ElementsAre(parents));
  EXPECT_EQ(as(new_team, "GET", "runs/" + early + "/output").status, 404);
  EXPECT_EQ(as(old_team, "GET", "runs/" + late).status, 404);
  EXPECT_THAT(as(new_team, "GET", "audit?job=j").body, HasSubstr("was removed"));
  EXPECT_THAT(as(old_team, "GET", "audit").body, HasSubstr("old-1"));
  EXPECT_THAT(server.call("GET", why_child).body, HasSubstr("old-1"));
  EXPECT_THAT(as(new_team, "GET", why_child).body, HasSubstr("a group that you cannot see"));
  EXPECT_EQ(as(new_team, "GET", "status").json().at("jobs"), 1);
}

}  // namespace
}  // namespace retick
