#include <fstream>

#include "base/files.h"
#include "server/data_folder.h"
#include "tests/api/fixture.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Access : public ApiTest {
 protected:
  ApiReply as(const std::string& token, const std::string& method, const std::string& path,
              const std::string& body = {}) const {
    return http_call(method, server.url() + "/api/v1/" + path, token, body);
  }

  static std::string token_in(const fs::path& file) {
    std::string token;
    std::ifstream(file) >> token;
    return token;
  }
};

TEST_F(Access, OnlyHealthIsOpenAndAnExecutorTokenCanOnlyConnect) {
  EXPECT_EQ(http_call("GET", server.url() + "/healthz").status, 200);
  const std::string executor = token_in(executor_token_file(server.data()));
  for (const auto& [method, path] : std::vector<std::pair<std::string, std::string>>{{"GET", "status"},
                                                                                     {"GET", "jobs"},
                                                                                     {"POST", "jobs"},
                                                                                     {"DELETE", "jobs/j"},
                                                                                     {"GET", "runs/1/output"},
                                                                                     {"GET", "audit"},
                                                                                     {"PUT", "calendars/c"},
                                                                                     {"POST", "groups/default/token"},
                                                                                     {"POST", "tokens"}}) {
    SCOPED_TRACE(path);
    const ApiReply anonymous = as("", method, path);
    expect_problem(anonymous, 401, "", "admin.token");
    EXPECT_THAT(anonymous.headers.at("www-authenticate"), HasSubstr("Bearer"));
    expect_problem(as(server.admin_token() + "0", method, path), 401, "", "not valid");
    expect_problem(as(executor, method, path), 403, "", "only connect executors");
  }
  EXPECT_EQ(as("", "GET", "connect").status, 401);
  EXPECT_EQ(as(executor, "GET", "connect").status, 426);
  EXPECT_EQ(as("", "GET", "no/such/route").status, 401);
}

TEST_F(Access, AWrongPathMethodOrParameterSaysWhatIsRight) {
  expect_refused("GET", "jobs/a/b", 404, "%2F");
  expect_refused("GET", "jobs/%FF", 404, "no job named");
  expect_problem(http_call("GET", server.url() + "/"), 404, "", "/api/v1");
  const ApiReply wrong = server.call("PUT", "jobs");
  EXPECT_EQ(wrong.status, 405);
  EXPECT_EQ(wrong.headers.at("allow"), "GET, HEAD, POST");

  expect_problem(server.call("GET", "jobs?serach=x"), 400, "serach", "did you mean search?");
  expect_problem(server.call("GET", "jobs?limit=1&limit=2"), 400, "limit", "twice");
  expect_problem(server.call("GET", "jobs?limit=0"), 400, "limit", "from 1");
  expect_problem(server.call("GET", "groups?limit=ten"), 400, "limit", "whole number");
  expect_problem(server.call("GET", "jobs?cursor=x"), 400, "cursor", "page before");
  expect_problem(server.call("GET", "jobs?group=x"), 404, "", "no group");
  expect_problem(server.call("GET", "runs?jobs=x"), 400, "jobs", "did you mean job?");
  expect_problem(server.call("GET", "runs/first"), 400, "id", "");
  expect_refused("POST", "groups/default/pause", {{R"({"for":"1h"})", "for", "unknown key"}});
}

TEST_F(Access, ATokenIsNamedInEventsLastsAndIsStoredOnlyAsAHash) {
  const std::string secret = text_of(post("tokens", R"({"name":"deploy"})")["token"]);
  server.kill();
  server.start();
  EXPECT_EQ(as(secret, "POST", "groups", R"({"name":"g"})").status, 201);
  EXPECT_EQ(server.list("audit?account=deploy").size(), 1);
  EXPECT_THAT(names("tokens"), ElementsAre("admin", "deploy", "executor"));
  EXPECT_THAT(server.call("GET", "tokens").body + server.call("GET", "audit").body + server.process().err(),
              Not(HasSubstr(secret)));
  expect_refused("POST", "tokens", {{R"({"name":"deploy"})", "name", "exists", 409}, {"{}", "name", "required"}});

  server.must("DELETE", "tokens/deploy");
  EXPECT_EQ(as(secret, "GET", "status").status, 401);
  server.kill();
  for (const auto& entry : fs::recursive_directory_iterator(server.data())) {
    if (entry.is_regular_file()) {
      EXPECT_FALSE(read_file(entry.path())->contains(secret)) << entry.path();
    }
  }
  server.start();
  EXPECT_EQ(as(secret, "GET", "status").status, 401);
  expect_refused("DELETE", "tokens/deploy", 404, "no token");
  expect_refused("DELETE", "tokens/admin", 409, "last admin token");
}

TEST_F(Access, AStartKeepsGoodTokenFilesAndReplacesOthers) {
  const fs::path admin_file = admin_token_file(server.data());
  const fs::path executor_file = executor_token_file(server.data());
  const std::string admin = token_in(admin_file);
  const std::string executor = token_in(executor_file);
  server.kill();
  fs::permissions(admin_file, fs::perms::others_read, fs::perm_options::add);
  server.start();
  EXPECT_EQ(token_in(admin_file), admin);
  EXPECT_EQ(token_in(executor_file), executor);
  EXPECT_EQ(fs::status(admin_file).permissions(), fs::perms::owner_read | fs::perms::owner_write);

  server.kill();
  fs::remove(admin_file);
  std::ofstream(executor_file) << "rtk_written_but_never_committed\n";
  server.start();
  EXPECT_EQ(as(admin, "GET", "status").status, 401);
  EXPECT_EQ(as(executor, "GET", "status").status, 401);
  EXPECT_EQ(as(token_in(admin_file), "GET", "status").status, 200);
  EXPECT_EQ(as(token_in(executor_file), "GET", "status").status, 403);
  EXPECT_EQ(fs::status(executor_file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Access, AGroupGoesOnlyWhenUnusedAndTakesItsTokensAlong) {
  post("groups", R"({"name":"g"})");
  json::object first = post("groups/g/token");
  json::object second = post("groups/g/token");
  EXPECT_NE(first["name"], second["name"]);
  const auto executor = server.start_executor("a", {"--group", "g", "--token", text_of(first["token"])});
  add_job("j", R"("group":"g")");
  EXPECT_EQ(get("groups/g"), json::parse(R"({"name":"g","paused":false,"jobs":1,"executors":1,"xxl":false})"));
  EXPECT_THAT(names("executors?group=default"), ElementsAre());

  expect_refused("POST", "groups", {{R"({"name":"g"})", "name", "exists", 409}});
  expect_refused("DELETE", "groups/default", 409, "cannot be removed");
  expect_refused("DELETE", "groups/g", 409, "has jobs");
  edit("j", R"({"group":null})");
  expect_refused("DELETE", "groups/g", 409, "connected executors");

  server.must("DELETE", "tokens/" + text_of(first["name"]));
  ASSERT_TRUE(wait_until([&] { return !server.executor_connected("a"); }));
  server.must("DELETE", "groups/g");
  EXPECT_EQ(as(text_of(second["token"]), "GET", "connect").status, 401);
  EXPECT_THAT(names("tokens"), ElementsAre("admin", "executor"));
  EXPECT_THAT(names("executors"), ElementsAre());
}

}  // namespace
}  // namespace retick
