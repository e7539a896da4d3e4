// What the API says while the disk stalls.
#include "tests/api/in_process.h"

namespace retick {
namespace {

using Durability = ApiInProcess;

TEST_F(Durability, NothingIsShownBeforeItIsSyncedAndAStallRefusesChanges) {
  log.stalled = true;
  auto write = send("POST", "/api/v1/groups", R"({"name":"g"})");
  ASSERT_TRUE(run_until(loop, [&] { return handled == 2; }));
  auto read = send("GET", "/api/v1/groups/g");
  ASSERT_TRUE(run_until(loop, [&] { return handled == 3; }));
  EXPECT_EQ(await(send("GET", "/healthz")).status, 200);

  clock.advance(Millis{2'001});
  expect_problem(await(send("GET", "/healthz")), 503, "", "stalled");
  expect_problem(await(send("GET", "/readyz")), 503, "", "stalled");
  ApiReply refused = await(send("POST", "/api/v1/groups", R"({"name":"h"})"));
  expect_problem(refused, 503, "", "nothing was changed");
  EXPECT_EQ(refused.headers["retry-after"], "1");
  EXPECT_FALSE(answered(write));
  EXPECT_FALSE(answered(read));

  log.stalled = false;
  EXPECT_EQ(await(std::move(write)).status, 201);
  EXPECT_EQ(await(std::move(read)).status, 200);
  EXPECT_EQ(await(send("GET", "/api/v1/groups/h")).status, 404);
  EXPECT_EQ(await(send("GET", "/healthz")).status, 200);
}

TEST_F(Durability, ARequestWithoutATokenNeverReachesTheHandler) {
  token = "wrong";
  EXPECT_EQ(await(send("POST", "/api/v1/jobs", std::string(2 << 20, ' '))).status, 401);
  EXPECT_EQ(handled, 1);
}

}  // namespace
}  // namespace retick
