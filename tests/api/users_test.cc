// Users, their logins, and XXL-JOB's endpoints for both.
#include "base/files.h"
#include "server/accounts/throttle.h"
#include "server/commands/admission.h"
#include "tests/api/in_process.h"
#include "tests/api/logins.h"
#include "tests/harness/checks.h"

namespace retick {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Accounts : public ApiTest {
 protected:
  std::string cookie(const std::string& user, const std::string& password = kPassword) const {
    return cookie_of(log_in(server.url() + "/login", user, password));
  }
  ApiReply form(const std::string& header, const std::string& path,
                const std::map<std::string, std::string>& fields = {}) const {
    return http_send("POST", server.url() + path, {header}, form_body(fields));
  }
  bool is_logged_in(const std::string& header) const {
    return form(header, "/user/updatePwd").body.contains("oldPassword");
  }
};

TEST_F(Accounts, TheCommandsManageUsersAndLoginsOutliveARestart) {
  post("groups", R"({"name":"billing"})");
  const std::string file = server.scratch("password");
  ASSERT_TRUE(replace_file(file, std::string(kPassword) + "\r\n"));
  EXPECT_TRUE(remarks(server.cli({"user", "add", "Li明", "--role", "viewer"}), 2, "no password"));
  EXPECT_FALSE(prints(server.cli({"user", "add", "Li明", "--role", "viewer", "--password", kPassword})));
  EXPECT_TRUE(prints(
      server.cli({"user", "add", "Li明", "--role", "operator:billing", "--role", "viewer", "--password-file", file}),
      "operator:billing"));
  expect_refused("POST", "users",
                 {{new_user("LI明", {"viewer"}), "name", "exists", 409},
                  {new_user("x", {"root"}), "roles", "not a role"},
                  {new_user("x", {"viewer:nowhere"}), "roles", "no group"},
                  {R"({"name":"x","password":"short","roles":[]})", "password", "8 to"}});
  expect_refused("POST", "tokens", {{R"({"name":"user:Li明"})", "name", "audit trail"}});

  const std::string first = cookie("li明");
  const std::string second = cookie("LI明");
  const std::string third = cookie("Li明");
  expect_done(form(third, "/logout"));
  server.kill();
  server.start();
  EXPECT_TRUE(is_logged_in(first) && is_logged_in(second));
  EXPECT_FALSE(is_logged_in(third));
  EXPECT_TRUE(prints(server.cli({"user", "list"}), "operator:billing"));
  EXPECT_TRUE(prints(server.cli({"user", "edit", "li明", "--role", "admin"}), "now admin"));
  EXPECT_EQ(form(first, "/user/pageList").json().at("recordsTotal"), 1);

  EXPECT_TRUE(prints(server.cli({"user", "passwd", "li明", "--password-file", file})));
  EXPECT_FALSE(is_logged_in(first));
  const std::string fourth = cookie("li明");
  EXPECT_TRUE(prints(server.cli({"user", "remove", "li明"})));
  post("users", new_user("li明", {"admin"}));
  EXPECT_FALSE(is_logged_in(fourth));
  EXPECT_EQ(get("users/li%E6%98%8E")["id"], 2);

  EXPECT_EQ(server.list("audit?account=user:Li%E6%98%8E").size(), 5U);
  const std::string told =
      server.call("GET", "audit").body + server.call("GET", "replay/export").body + server.process().err();
  EXPECT_THAT(told, AllOf(Not(HasSubstr("rtl_")), Not(HasSubstr("horse")), Not(HasSubstr("$19922944$"))));
}

TEST_F(Accounts, BothGenerationsLogInUnderEitherContextPath) {
  post("users", new_user("ops", {"admin"}));
  const ApiReply older = log_in(server.url() + "/xxl-job-admin//login?ifRemember=on", "ops");
  EXPECT_EQ(older.body, R"({"code":200,"msg":null,"content":null,"data":null,"success":true})");
  EXPECT_THAT(older.headers.at("set-cookie"),
              testing::MatchesRegex("XXL_JOB_LOGIN_IDENTITY=.*; Max-Age=[0-9]+; Path=/; HttpOnly; SameSite=Strict"));
  const ApiReply newer = log_in(server.url() + "/auth/doLogin", "ops");
  EXPECT_THAT(newer.headers.at("set-cookie"), AllOf(HasSubstr("xxl_job_login_token="), Not(HasSubstr("Max-Age"))));
  EXPECT_EQ(form(cookie_of(older), "/user/pageList").json().at("data").at(0).at("username"), "ops");
  EXPECT_EQ(form(cookie_of(newer), "/user/pageList").json().at("data").at("total"), 1);
  EXPECT_EQ(form(cookie_of(older), "/user/pageList?offset=1").json().at("data").at("data"), json::array());

  const ApiReply sent_away = form("Accept: */*", "/xxl-job-admin/user/pageList");
  expect_failure(sent_away, "not login", 302);
  EXPECT_EQ(sent_away.headers.at("location"), "/xxl-job-admin/toLogin");
  expect_failure(form("Cookie: xxl_job_login_token=stale", "/user/pageList"), "not login for path:");
  expect_failure(http_send("GET", server.url() + "/login", {}), "takes only POST");
  expect_failure(log_in(server.url() + "/login", "ops", std::string(20'000, 'x')), "less than");
  EXPECT_EQ(log_in(server.url() + "/login", "ops", "wrong").body, log_in(server.url() + "/login", "nobody").body);

  const auto from = [&](const std::string& header) {
    return http_send("GET", server.url() + "/user/pageList", {cookie_of(older), header});
  };
  for (const char* header : {"Origin: http://other.invalid", "Origin: null", "Sec-Fetch-Site: cross-site",
                             "Sec-Fetch-Site: same-site", "Sec-Fetch-Site: none"}) {
    expect_failure(from(header), "another site", 403);
  }
  EXPECT_EQ(from("Origin: " + server.url()).status, 200);
  EXPECT_EQ(from("Sec-Fetch-Site: same-origin").status, 200);
}

TEST_F(Accounts, XxlJobsEndpointsManageTheSameUsers) {
  post("groups", R"({"name":"billing","xxl":true})");
  post("users", new_user("ops", {"admin"}));
  const std::string ops = cookie("ops");
  expect_failure(form(ops, "/user/add", {{"username", "ana"}, {"password", kPassword}, {"permission", "7"}}), "id 7");
  expect_done(form(ops, "/user/insert", {{"username", "ana"}, {"password", kPassword}, {"permission", "1"}}));
  EXPECT_EQ(get("users/ana")["roles"], json::array({"operator:billing"}));

  server.must("PATCH", "users/ana", R"({"roles":["viewer","admin:billing"]})");
  expect_done(form(ops, "/user/update", {{"id", "2"}, {"password", ""}, {"role", "0"}, {"permission", "1"}}));
  EXPECT_EQ(get("users/ana")["roles"], json::array({"viewer", "admin:billing"}));

  const std::string ana = cookie("ana");
  expect_failure(form(ana, "/auth/updatePwd", {{"oldPassword", "wrong"}, {"password", "another one"}}), "is wrong");
  expect_done(form(ana, "/auth/updatePwd", {{"oldPassword", kPassword}, {"password", "another one"}}));
  EXPECT_FALSE(is_logged_in(ana));
  EXPECT_TRUE(is_logged_in(cookie("ana", "another one")));

  expect_failure(form(ops, "/user/remove", {{"id", "1"}}), "your own");
  expect_done(form(ops, "/user/delete", {{"ids[]", "2"}}));
  EXPECT_THAT(names("users"), testing::ElementsAre("ops"));
}

TEST_F(Accounts, AFleetGetsInAtOnceAndABurstOfGuessesIsCutOff) {
  post("users", new_user("fleet", {"viewer"}));
  post("users", new_user("target", {"viewer"}));
  const auto count = [&](const std::string& user, const std::string& password, std::string_view answer) {
    std::vector<std::future<ApiReply>> replies(100);
    for (auto& reply : replies) reply = std::async(std::launch::async, log_in, server.url() + "/login", user, password);
    return std::ranges::count_if(replies, [&](auto& reply) { return reply.get().body.contains(answer); });
  };
  EXPECT_GE(count("target", "a wrong guess", "too many wrong"), 90);
  expect_failure(log_in(server.url() + "/login", "TARGET"), "too many wrong");
  EXPECT_EQ(count("fleet", kPassword, R"("code":200)"), 100);
  EXPECT_EQ(get("users/fleet")["logins"], 100);
}

TEST(Throttling, GuessersGetFewTriesAndCannotLockAUserOut) {
  Throttle throttle;
  int guesses = 0;
  int hosts_let_in = 0;
  Millis now{0};
  for (; now < std::chrono::hours{1}; now += std::chrono::seconds{5}) {
    for (int host = 0; host < 50; ++host) {
      if (throttle.wait("ana", std::to_string(host), now) > Millis{0}) continue;
      throttle.note_failure("ana", std::to_string(host), now);
      ++guesses;
    }
    hosts_let_in += throttle.wait("ana", fmt::format("home {}", now.count()), now) == Millis{0} ? 1 : 0;
  }
  EXPECT_LE(guesses, 20 + 50 * 4);
  EXPECT_GE(hosts_let_in, 700);  // Of 720. A few share a cell with a guesser.
  EXPECT_EQ(throttle.wait("ana", "0", now + std::chrono::minutes{15}), Millis{0});

  for (int user = 0; user < 50; ++user) throttle.note_failure(std::to_string(user), "sprayer", now);
  EXPECT_GT(throttle.wait("another", "sprayer", now), Millis{0});
  EXPECT_EQ(throttled_host("[2001:db8::1]:5"), throttled_host("[2001:db8::2]:6"));
  EXPECT_NE(throttled_host("[::ffff:127.0.0.1]:5"), throttled_host("[::ffff:127.0.0.2]:5"));
}

class Inside : public ApiInProcess {
 protected:
  UserImport import_user(const std::string& name, std::string_view hash, const Roles& roles = Roles::all()) {
    Admission admission(scheduler, "admin");
    return users.import(admission, {name, wrap_old_hash(hash, name, 1).value(), roles}).value();
  }
  bool gets_in(const std::string& user, const std::string& password) {
    const std::string url = "http://" + server->address().text() + "/login";
    return !cookie_of(await(std::async(std::launch::async, log_in, url, user, password))).empty();
  }
};

TEST_F(Inside, ImportedUsersAreRehashedAndTheStockPasswordOpensNothing) {
  constexpr std::string_view kMd5OfAbc = "900150983CD24FB0D6963F7D28E17F72";
  constexpr std::string_view kShaOfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  constexpr std::string_view kStock = "e10adc3949ba59abbe56e057f20f883e";
  EXPECT_FALSE(wrap_old_hash("abc", "x", 1));
  EXPECT_EQ(import_user("md5", kMd5OfAbc), UserImport::added);
  EXPECT_EQ(import_user("MD5", kMd5OfAbc), UserImport::unchanged);
  EXPECT_EQ(import_user("sha", kStock), UserImport::added);
  EXPECT_EQ(import_user("sha", kShaOfAbc), UserImport::updated);
  EXPECT_EQ(import_user("admin", kStock), UserImport::added);
  EXPECT_THAT(users.named("sha")->password.hash, Not(HasSubstr(kShaOfAbc)));

  EXPECT_FALSE(gets_in("sha", std::string(kShaOfAbc)));
  for (const char* user : {"md5", "sha", "md5"}) EXPECT_TRUE(gets_in(user, "abc")) << user;
  EXPECT_EQ(users.named("md5")->password.kind, Password::Kind::own);
  for (int attempt = 0; attempt < 6; ++attempt) EXPECT_FALSE(gets_in("admin", "123456"));  // Enough to be throttled.
  EXPECT_EQ(await(send("GET", "/api/v1/users/admin")).json().at("password"), "needs_reset");
  EXPECT_EQ(await(send("PUT", "/api/v1/users/admin/password", R"({"password":"a better one"})")).status, 200);
  EXPECT_EQ(import_user("admin", kStock), UserImport::unchanged);
  EXPECT_TRUE(gets_in("admin", "a better one"));

  ASSERT_EQ(await(send("POST", "/api/v1/users", new_user("ours", {"viewer"}))).status, 201);
  EXPECT_EQ(import_user("Ours", kMd5OfAbc), UserImport::kept);
  EXPECT_FALSE(users.named("ours")->roles.is_admin() || gets_in("ours", "abc"));
}

TEST_F(Inside, LoginsAreBoundedAndTheLeastUsedGoesFirst) {
  Admission admission(scheduler, "admin");
  const User& user = *users.add(admission, "fleet", {}, {}).value();
  const std::string busy = users.log_in(admission, user, {});
  const std::string idle = users.log_in(admission, user, {});
  ASSERT_NE(users.authenticate(busy, admission.now() + Millis{1}), nullptr);
  for (std::size_t more = 1; more < Logins::kPerUserMax; ++more) users.log_in(admission, user, {});
  EXPECT_EQ(users.logins().count(user.id), Logins::kPerUserMax);
  EXPECT_EQ(users.authenticate(idle, admission.now()), nullptr);
  EXPECT_NE(users.authenticate(busy, admission.now() + Logins::kLifetime - Millis{1}), nullptr);
  EXPECT_EQ(users.authenticate(busy, admission.now() + Logins::kLifetime), nullptr);
}

TEST_F(Inside, ASlowQueryHoldsUpNothingElseAndItsRightIsCheckedAgain) {
  const std::string admin = std::exchange(
      token, text_of(await(send("POST", "/api/v1/tokens", R"({"name":"t","roles":["viewer"]})")).json().at("token")));
  std::promise<void> release;
  ASSERT_TRUE(workers.submit([held = release.get_future()] { held.wait(); }));
  const int before = handled;
  auto query = send("GET", "/api/v1/audit");
  ASSERT_TRUE(run_until(loop, [&] { return handled > before; }));

  token = admin;
  EXPECT_EQ(await(send("POST", "/api/v1/users", new_user("ana", {}) + std::string(100'000, ' '))).status, 201);
  EXPECT_TRUE(gets_in("ana", kPassword));
  EXPECT_EQ(await(send("DELETE", "/api/v1/tokens/t")).status, 204);
  release.set_value();
  EXPECT_EQ(await(std::move(query)).status, 401);
}

}  // namespace
}  // namespace retick
