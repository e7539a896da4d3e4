// Running jobs, and reading what they did.
#include <csignal>

#include "base/files.h"
#include "tests/harness/checks.h"
#include "tests/harness/server_process.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

class Runs : public testing::Test {
 protected:
  Finished cli(const Words& words) const { return server_.cli(words); }

  void add(const std::string& name, const std::string& shell, const Words& flags = {}) const {
    ASSERT_TRUE(prints(cli(Words{"job", "add", name, "--shell", shell} + flags)));
  }
  std::string trigger(const std::string& name) const { return cli({"job", "run", name}).lines().at(0); }
  void open_gate() const { ASSERT_TRUE(replace_file(server_.scratch("gate"), "")); }

  ServerProcess server_;
  std::unique_ptr<Process> executor_ = server_.start_executor("one");
  const std::string gate_ = shell_wait_for(server_.scratch("gate"));
};

TEST_F(Runs, WaitingPrintsTheOutputAndExitsWithTheResult) {
  add("echo", "echo \"got $RETICK_PARAM\"; [ \"$RETICK_PARAM\" != bad ]", {"--param", "usual"});
  EXPECT_EQ(cli({"job", "run", "echo", "--wait"}).out, "got usual\n");
  EXPECT_TRUE(
      prints(cli({"job", "run", "echo", "--wait", "--param", "$(x) 好", "--executor", "one"}), "got $(x) 好\n"));
  EXPECT_TRUE(remarks(cli({"job", "run", "echo", "--wait"}), 0, "succeeded: \"got usual\"]"));
  const Finished failed = cli({"job", "run", "echo", "--wait", "--param", "bad"});
  EXPECT_EQ(failed.out, "got bad\n");
  EXPECT_TRUE(remarks(failed, 1, "failed"));
  EXPECT_TRUE(remarks(cli({"job", "run", "echo", "--executor", "absent"}), 2, "--executor: "));

  const auto lines = objects(cli({"job", "run", "echo", "--wait", "--json"}));
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[1].at("text"), "got usual\n");
  EXPECT_EQ(lines[2].at("id"), lines[0].at("id"));
  EXPECT_EQ(lines[2].at("status"), "succeeded");
}

TEST_F(Runs, WaitingFollowsRetriesAndShards) {
  const std::string shell = "echo $RETICK_SHARD.$RETICK_ATTEMPT; [ $RETICK_SHARD$RETICK_ATTEMPT != 11 ]";
  add("wide", shell, {"--route", "broadcast", "--shards", "3", "--retries", "1", "--retry-delay", "300ms"});
  const Finished retried = cli({"job", "run", "wide", "--wait"});
  EXPECT_TRUE(prints(retried, "0.1\n1.1\n2.1\n1.2\n"));

  ASSERT_TRUE(prints(cli({"job", "edit", "wide", "--retries", "0"})));
  EXPECT_TRUE(remarks(cli({"job", "run", "wide", "--wait"}), 1, "shard 1: failed"));
}

TEST_F(Runs, WaitingOutlastsARestartOfTheServer) {
  add("slow", "echo before; " + gate_ + "; echo after");
  const auto waiting = server_.spawn({"job", "run", "slow", "--wait"});
  ASSERT_TRUE(wait_until([&] { return waiting->out() == "before\n"; }));
  server_.kill();
  ASSERT_TRUE(wait_until([&] { return waiting->err().contains("the server is away"); }));
  server_.start();
  open_gate();
  EXPECT_TRUE(prints(waiting->wait(), "before\nafter\n"));
}

TEST_F(Runs, LogsShowWhatThereIsOrFollowToTheEnd) {
  add("slow", "printf 'a\\345\\245'; " + gate_ + "; printf '\\275\\n'");
  const std::string run = trigger("slow");
  ASSERT_TRUE(wait_until([&] { return cli({"logs", run}).out == "a\345\245"; }));
  const auto following = server_.spawn({"logs", "-f", run, "--json"});
  ASSERT_TRUE(wait_until([&] { return !following->out().empty(); }));
  open_gate();
  const auto pieces = objects(following->wait());
  ASSERT_EQ(pieces.size(), 2U);
  EXPECT_EQ(pieces[1].at("text"), "好\n");
  EXPECT_EQ(pieces[1].at("offset"), 1);
  EXPECT_TRUE(remarks(cli({"logs", "999"}), 1, "999"));
}

TEST_F(Runs, LogsAreRawToAPipeAndHarmlessOnATerminal) {
  add("wild", "printf 'a\\033[2J\\000\\377\\tb\\n'");
  const std::string run = trigger("wild");
  ASSERT_TRUE(becomes(server_, run, "succeeded"));
  EXPECT_EQ(cli({"logs", run}).out, std::string("a\033[2J\0\377\tb\n", 10));
  Process terminal(
      {"script", "--quiet", "--return", "--command", "\"$PROGRAM\" logs " + run, "/dev/null"},
      {"PROGRAM=" + built_program("retick").string(), "RETICK_DATA=" + server_.data().string(), "SHELL=/bin/sh"});
  EXPECT_TRUE(prints(terminal.wait(), "a\\u{1b}[2J\\u{0}\uFFFD\tb\r\n"));
}

TEST_F(Runs, LogsSayWhenOnlyTheTailIsLeftOrNothing) {
  add("long", "seq 400000");
  add("stuck", "echo started; " + gate_);
  const std::string done = trigger("long");
  const std::string stuck = trigger("stuck");
  ASSERT_TRUE(becomes(server_, done, "succeeded") && becomes(server_, stuck, "running"));
  const Finished whole = cli({"logs", done});
  EXPECT_EQ(whole.lines().size(), 400'000U);
  EXPECT_EQ(whole.err, "");

  executor_->stop(SIGKILL);
  open_gate();
  ASSERT_TRUE(wait_until([&] { return !server_.executor_connected("one"); }));
  const Finished tail = cli({"logs", done});
  EXPECT_TRUE(remarks(tail, 0, "only the tail"));
  EXPECT_TRUE(tail.out.ends_with("399999\n400000\n") && whole.out.ends_with(tail.out));
  EXPECT_TRUE(remarks(cli({"logs", stuck}), 1, "executor one, which is gone"));
  EXPECT_TRUE(remarks(cli({"logs", trigger("long")}), 0, "is waiting (no_executor)"));
}

TEST_F(Runs, KillEndsARun) {
  add("stuck", gate_);
  const std::string run = trigger("stuck");
  ASSERT_TRUE(becomes(server_, run, "running"));
  EXPECT_TRUE(prints(cli({"status"}), "open runs  1"));
  EXPECT_TRUE(prints(cli({"kill", run}), "Killing run " + run + " of stuck"));
  EXPECT_TRUE(becomes(server_, run, "killed"));
  EXPECT_EQ(cli({"kill", run}).code, 1);
}

TEST_F(Runs, BackfillReadsTimesInTheJobsZone) {
  add("daily", "echo $RETICK_DUE", {"--cron", "0 0 2 * 1 ? 2020,2099", "--zone", "Asia/Tokyo"});
  EXPECT_TRUE(prints(cli({"job", "backfill", "daily", "--from", "2020-01-01 02:00", "--to", "2020-01-03 02:00"}),
                     "Backfilling 3 slots"));
  ASSERT_TRUE(wait_until([&] { return objects(cli({"runs", "--status", "succeeded", "--json"})).size() == 3; }));
  const Finished table = cli({"runs", "--job", "daily"});
  EXPECT_TRUE(prints(table, "DUE (Asia/Tokyo)"));
  EXPECT_TRUE(table.lines().at(1).contains("2020-01-03 02:00:00  succeeded")) << table;
  EXPECT_TRUE(prints(cli({"runs", "--zone", "UTC"}), "2019-12-31 17:00:00"));
}

TEST_F(Runs, TheHistoryIsTheSameFromTheServerTheFolderAndAStoppedServersFolder) {
  add("once", "echo done", {"--at", "in 2s"});
  ASSERT_TRUE(wait_until([&] { return !server_.list("runs?status=succeeded").empty(); }));
  const std::string due = string_of(server_.list("runs").at(0).at("due"));
  const std::vector<Words> questions{
      {"runs", "--job", "once"}, {"runs", "1", "--json"}, {"audit", "--run", "1"}, {"why", "once", "--at", due}};
  Words answers;
  for (const Words& question : questions) {
    const Finished remote = cli(question + Words{"--server", server_.url()});
    EXPECT_TRUE(prints(remote, "succeeded"));
    EXPECT_TRUE(prints(cli(question), remote.out));
    answers.push_back(remote.out);
  }
  EXPECT_TRUE(prints(cli({"replay", "verify"}), "Verified "));

  EXPECT_EQ(server_.stop().code, 0);
  for (std::size_t i = 0; i < questions.size(); ++i) EXPECT_TRUE(prints(cli(questions[i]), answers[i]));
  EXPECT_TRUE(prints(cli({"runs", "1"}), "executor"));
  EXPECT_EQ(objects(cli({"why", "once", "--at", due, "--json"})).at(0).at("reason"), "ran");
  EXPECT_EQ(objects(cli({"why", "once", "--at", "2h ago", "--json"})).at(0).at("reason"), "not_created");
  EXPECT_TRUE(prints(cli({"runs", "--until", "2h ago"}), "No run matches."));
  EXPECT_TRUE(remarks(cli({"runs", "1", "--job", "once"}), 2, "--job: "));
  EXPECT_TRUE(remarks(cli({"runs", "--status", "fine"}), 2, "--status: "));
  EXPECT_TRUE(remarks(cli({"why", "once", "--at", "noonish"}), 2, "--at: "));
  EXPECT_TRUE(remarks(cli({"status"}), 1, "no server is running on " + server_.data().string()));
}

TEST_F(Runs, VerificationFailsOnceAStoredByteHasChanged) {
  add("j", "echo a-command-to-damage");
  server_.stop();
  EXPECT_EQ(objects(cli({"replay", "verify", "--json"})).at(0).at("verified"), true);

  for (const auto& entry : std::filesystem::recursive_directory_iterator(server_.data())) {
    if (entry.path().extension() != ".mdb") continue;
    std::string bytes = read_file(entry.path()).value();
    for (std::size_t at = 0; (at = bytes.find("a-command-to-damage", at)) != std::string::npos;) bytes[at] = 'A';
    ASSERT_TRUE(replace_file(entry.path(), bytes));
  }
  EXPECT_TRUE(remarks(cli({"replay", "verify"}), 1, "event "));
}

}  // namespace
}  // namespace retick
