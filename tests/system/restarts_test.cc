// The whole product, as real processes that are stopped and killed.
#include <csignal>
#include <random>

#include "base/files.h"
#include "base/time.h"
#include "tests/harness/checks.h"
#include "tests/harness/wait.h"
#include "tests/system/witness.h"

namespace retick {
namespace {

using namespace std::chrono_literals;

// Every fourth time the server is killed again while it starts. Once it stays down until slots have misfired.
void kill_at_random(ServerProcess& server, int kills, unsigned seed) {
  std::mt19937 random(seed);
  const auto pause_up_to = [&](Millis longest) { std::this_thread::sleep_for(Millis(random() % longest.count())); };
  for (int kill = 1; kill <= kills; ++kill) {
    pause_up_to(1'500ms);
    ASSERT_TRUE(remarks(server.kill(), 128 + SIGKILL, ""));
    if (kill == kills / 2) std::this_thread::sleep_for(8s);
    if (kill % 4 == 0) {
      server.launch();
      pause_up_to(200ms);
      ASSERT_TRUE(remarks(server.kill(), 128 + SIGKILL, ""));
    }
    server.start();
  }
}

std::string add_and_run(const ServerProcess& server, const std::string& job, const std::string& shell) {
  EXPECT_TRUE(prints(server.cli({"job", "add", job, "--shell", shell})));
  return server.cli({"job", "run", job}).lines().at(0);
}

// Whether an executor is using any state folder in the data folder.
bool any_executor_left(const ServerProcess& server) {
  for (const auto& entry : std::filesystem::directory_iterator(server.data() / "executors/default")) {
    if (!try_lock_folder(entry.path()).value()) return true;
  }
  return false;
}

std::ptrdiff_t count_state_folders(const ServerProcess& server) {
  return std::distance(std::filesystem::directory_iterator(server.data() / "executors/default"), {});
}

TEST(Server, KilledTwentyTimesItAccountsForEverySlot) {
  ServerProcess server({"--snapshot-bytes", "256KiB"});
  const auto executor = server.start_executor("one");
  Witness witness(server, 100);
  ASSERT_TRUE(witness.wait_for_a_round());
  kill_at_random(server, 20, /*seed=*/1);
  ASSERT_TRUE(witness.wait_for_a_round());

  std::map<std::string, int> slots = witness.check();
  std::cout << testing::PrintToString(slots) << '\n';
  EXPECT_GE(slots["ran"], 200);
  EXPECT_GE(slots["server_down"], 34);  // At least a slot of each job that skips what it missed.
  EXPECT_EQ(executor->stop(SIGTERM).code, 0);
  EXPECT_EQ(server.stop().code, 0);
}

TEST(Server, ASecondOnOneFolderIsRefusedAndHarmsNothing) {
  const ServerProcess server;
  EXPECT_TRUE(remarks(server.cli({"serve", "--listen", "127.0.0.1:0"}), 1, server.data().string()));
  EXPECT_TRUE(prints(server.cli({"status"}), server.url()));
  EXPECT_EQ(objects(server.cli({"audit", "--kind", "started", "--json"})).size(), 1U);
}

TEST(Executor, RestartedWithSigtermItFailsNothing) {
  ServerProcess server;
  auto executor = server.start_executor("one");
  Witness witness(server, 12);
  for (int restart = 0; restart < 4; ++restart) {
    ASSERT_TRUE(witness.wait_for_a_round());
    ASSERT_TRUE(prints(executor->stop(SIGTERM)));
    executor = server.start_executor("one");
  }
  EXPECT_GE(witness.check()["ran"], 48);
}

TEST(Executor, SigtermLetsRunsFinishAndASecondEndsThem) {
  const ServerProcess server;
  const auto executor = server.start_executor("one");
  const std::string finishing = add_and_run(server, "finishing", shell_wait_for(server.scratch("gate")));
  const std::string endless = add_and_run(server, "endless", shell_wait_for(server.scratch("never")));
  ASSERT_TRUE(becomes(server, finishing, "running") && becomes(server, endless, "running"));

  executor->signal(SIGTERM);
  ASSERT_TRUE(wait_until([&] { return server.list("executors").at(0).at("leaving") == true; }));
  ASSERT_TRUE(replace_file(server.scratch("gate"), ""));
  EXPECT_TRUE(becomes(server, finishing, "succeeded"));
  EXPECT_TRUE(prints(executor->stop(SIGTERM)));
  EXPECT_TRUE(becomes(server, endless, "failed"));
}

TEST(Executor, KilledItReportsWhatItSavedAndStartsNothingTwice) {
  ServerProcess server;
  auto executor = server.start_executor("one");
  const std::string note_start = fmt::format("echo $RETICK_JOB >> '{}'; ", server.scratch("starts").string());
  const std::string cut_off = add_and_run(server, "cut-off", note_start + shell_wait_for(server.scratch("never")));
  ASSERT_TRUE(wait_until([&] { return read_file(server.scratch("starts")) == "cut-off\n"; }));
  const std::string saved =
      add_and_run(server, "saved", note_start + shell_wait_for(server.scratch("gate")) + "; echo kept-on-disk");
  ASSERT_TRUE(becomes(server, saved, "running"));

  server.kill();
  ASSERT_TRUE(replace_file(server.scratch("gate"), ""));
  ASSERT_TRUE(wait_until([&] {
    return std::ranges::any_of(std::filesystem::directory_iterator(server.data() / "executors/default/one"),
                               [](const auto& file) { return read_file(file).value_or("").contains("kept-on-disk"); });
  }));
  executor->stop(SIGKILL);
  server.start();
  executor = server.start_executor("one");

  EXPECT_TRUE(becomes(server, saved, "succeeded"));
  EXPECT_TRUE(becomes(server, cut_off, "failed"));
  EXPECT_TRUE(becomes(server, add_and_run(server, "later", note_start), "succeeded"));
  EXPECT_EQ(read_file(server.scratch("starts")).value(), "cut-off\nsaved\nlater\n");
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST(Executor, ALocalOneWaitsForItsServerAndFollowsItToAnotherPort) {
  const TempFolder folder;
  const Words local{"RETICK_DATA=" + (folder.path() / "data").string()};
  Process executor(retick_command({"executor"}), local);
  ASSERT_TRUE(wait_until([&] { return executor.err().contains("waiting for a server"); }));
  for (const std::string job : {"first", "second"}) {
    Process server(retick_command({"serve", "--listen", "127.0.0.1:0"}), local);
    ASSERT_TRUE(wait_until([&] { return server.err().contains("serving"); }));
    ASSERT_TRUE(prints(run_retick({"job", "add", job, "--shell", "echo $RETICK_JOB"}, local)));
    EXPECT_TRUE(prints(run_retick({"job", "run", job, "--wait"}, local), job));
  }
  EXPECT_TRUE(remarks(run_retick({"executor"}, local), 1, "another executor is using"));
  EXPECT_TRUE(prints(executor.stop(SIGINT)));
}

class WithExecutor : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(prints(server_.stop()));
    EXPECT_TRUE(wait_until([&] { return !any_executor_left(server_); }));
  }

  ServerProcess server_{{"--with-executor"}};
};

TEST_F(WithExecutor, KillingTheServerFailsAndLosesNothing) {
  Witness witness(server_, 12);
  ASSERT_TRUE(witness.wait_for_a_round());
  kill_at_random(server_, 8, /*seed=*/2);
  ASSERT_TRUE(witness.wait_for_a_round());
  EXPECT_GE(witness.check()["ran"], 24);
}

TEST_F(WithExecutor, ItIsStartedAgainWhenItDies) {
  EXPECT_TRUE(becomes(server_, add_and_run(server_, "before", ":"), "succeeded"));
  const std::string log = server_.process().err();
  const std::string_view announcement = " as process ";
  ASSERT_TRUE(log.contains(announcement));
  ASSERT_EQ(::kill(std::stoi(log.substr(log.find(announcement) + announcement.size())), SIGKILL), 0);
  ASSERT_TRUE(wait_until([&] { return server_.process().err().contains("starting it again"); }));
  EXPECT_TRUE(becomes(server_, add_and_run(server_, "after", ":"), "succeeded"));
}

TEST_F(WithExecutor, LongRunsOutliveServersAndHoldUpNothing) {
  const std::string first = add_and_run(server_, "first", shell_wait_for(server_.scratch("first")));
  ASSERT_TRUE(becomes(server_, first, "running"));
  server_.kill();
  server_.start();
  const std::string second = add_and_run(server_, "second", shell_wait_for(server_.scratch("second")));
  ASSERT_TRUE(becomes(server_, second, "running"));
  ASSERT_TRUE(prints(server_.stop()));
  server_.start();
  EXPECT_TRUE(becomes(server_, add_and_run(server_, "third", ":"), "succeeded"));
  EXPECT_EQ(count_state_folders(server_), 3);

  // Both end while no server runs, so only their folders know the results.
  server_.kill();
  ASSERT_TRUE(replace_file(server_.scratch("first"), "") && replace_file(server_.scratch("second"), ""));
  ASSERT_TRUE(wait_until([&] { return !any_executor_left(server_); }));
  server_.start();
  EXPECT_TRUE(becomes(server_, first, "succeeded"));
  EXPECT_TRUE(becomes(server_, second, "succeeded"));
  EXPECT_TRUE(wait_until([&] { return count_state_folders(server_) == 1; })) << server_.process().err();
  EXPECT_TRUE(server_.list("runs?status=lost,failed,missed").empty());
}

TEST_F(WithExecutor, NoneStandsInForADrainedOne) {
  const std::string run = add_and_run(server_, "long", shell_wait_for(server_.scratch("gate")));
  ASSERT_TRUE(becomes(server_, run, "running"));
  ASSERT_TRUE(prints(server_.cli({"executor", "drain", string_of(server_.list("executors").at(0).at("name"))})));
  server_.kill();
  server_.start();
  std::this_thread::sleep_for(3s);  // One would have come after a second.
  EXPECT_EQ(count_state_folders(server_), 1);
  ASSERT_TRUE(replace_file(server_.scratch("gate"), ""));
  EXPECT_TRUE(becomes(server_, run, "succeeded"));
}

TEST(Demo, ShowsAMissedSlotAndAVerifiedJournal) {
  const Finished demo = Process({"scripts/demo.sh", built_program("retick")}).wait();
  EXPECT_TRUE(prints(demo, "reason      server_down"));
  EXPECT_TRUE(prints(demo, "Verified "));
}

}  // namespace
}  // namespace retick
