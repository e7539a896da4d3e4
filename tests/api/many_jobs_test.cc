// Large arrays, part of whose work is done off the loop, and lists of jobs whose ids lie far apart.
#include "server/commands/job_definitions.h"
#include "server/commands/limits.h"
#include "tests/api/in_process.h"

namespace retick {
namespace {

class ManyJobs : public ApiInProcess {
 protected:
  ApiReply call(const std::string& method, const std::string& path, const std::string& body = {}) {
    return await(send(method, "/api/v1/" + path, body));
  }

  void import(const std::string& name, std::uint32_t id) {
    Admission admission(scheduler, {});
    JobSettings settings;
    for (const char* key : {"name", "handler"}) settings.push_back({job_key(key).value(), name});
    NewJob job = prepare_job(std::move(settings), admission.now()).value();
    job.id = JobId{id};
    ASSERT_TRUE(create_jobs(admission, std::span(&job, 1)));
  }

  // One job of each kind that is prepared in a way of its own. Blanks make the body large.
  static std::string jobs(std::string_view prefix, std::size_t blanks, std::string_view more = {}) {
    return fmt::format(R"([{{"name":"{0}0","handler":"h","cron":"0 9 * * *","zone":"Asia/Tokyo","group":"g"}},
                           {{"name":"{0}1","handler":"h","every":"7m"}},
                           {{"name":"{0}2","handler":"h","every":"1h","calendar":"c"}},
                           {{"name":"{0}3","handler":"h","every":"1s","end":"2030-03-17T17:46:50Z"}},
                           {{"name":"{0}4","script":"true","after":"parent"}}{1}{2}])",
                       prefix, more, std::string(blanks, ' '));
  }
};

TEST_F(ManyJobs, TheListLeapsOverUnusedIds) {
  import("last", kJobIdMax);
  import("first", 3);
  import("gone", 700);
  import("middle", 1U << 30U);
  ASSERT_EQ(call("DELETE", "jobs/gone").status, 204);

  std::vector<std::string> listed;
  for (std::string cursor; listed.size() < 4;) {
    const json::value page = call("GET", "jobs?limit=1&cursor=" + cursor).json();
    listed.push_back(text_of(page.at("items").at(0).at("name")));
    if (page.at("next").is_null()) break;
    cursor = text_of(page.at("next"));
  }
  EXPECT_THAT(listed, testing::ElementsAre("first", "middle", "last"));
}

TEST_F(ManyJobs, ALargeArrayIsCheckedAndSavedAsASmallOneIs) {
  import("parent", 1);
  ASSERT_EQ(call("POST", "groups", R"({"name":"g"})").status, 201);
  ASSERT_EQ(call("PUT", "calendars/c", R"({"exclude":["2030-03-17"]})").status, 201);
  constexpr std::size_t kLarge = 1 << 20;
  const std::string never = R"(,{"name":"never","handler":"h","cron":"0 0 0 1 1 ? 2020"})";
  expect_problem(call("POST", "jobs", jobs("large", kLarge, never)), 422, "cron", "item 5");
  const std::string nowhere = R"(,{"name":"nowhere","handler":"h","zone":"Mars/Olympus"})";
  expect_problem(call("POST", "jobs", jobs("large", kLarge, nowhere)), 422, "zone", "item 5");
  const std::string orphan = R"(,{"name":"orphan","handler":"h","after":"nobody"})";
  expect_problem(call("POST", "jobs", jobs("large", kLarge, orphan)), 422, "after", "item 5");

  json::array small = call("POST", "jobs", jobs("small", 0)).json().as_array();
  json::array large = call("POST", "jobs", jobs("large", kLarge)).json().as_array();
  ASSERT_EQ(small.size(), 5);
  for (json::array* created : {&small, &large}) {
    for (json::value& job : *created) {
      for (const char* key : {"id", "name"}) job.as_object().erase(key);
    }
  }
  EXPECT_EQ(large, small);
}

}  // namespace
}  // namespace retick
