// What works, and what is refused, with no server.
#include <sstream>

#include "base/files.h"
#include "tests/harness/checks.h"
#include "tests/harness/wait.h"

namespace retick {
namespace {

Words commands_in(const Finished& help) {
  Words names;
  bool listing = false;
  for (const std::string& line : help.lines()) {
    if (listing && line.empty()) break;
    if (listing) std::istringstream(line) >> names.emplace_back();
    listing = listing || line == "Commands:";
  }
  return names;
}

int check_help(const Words& path) {
  const Finished help = run_retick(path + Words{"--help"});
  std::string name = "retick";
  for (const std::string& word : path) name += ' ' + word;
  EXPECT_TRUE(prints(help, "Usage: " + name));
  const std::size_t examples = help.out.find("Examples:\n");
  EXPECT_TRUE(examples != std::string::npos && help.out.find(name, examples) != std::string::npos) << help;
  int count = 1;
  for (const std::string& command : commands_in(help)) count += check_help(path + Words{command});
  return count;
}

TEST(Usage, EveryCommandHasHelpWithAnExampleOfItself) { EXPECT_GE(check_help({}), 45); }

TEST(Usage, HelpIsAlsoAWord) { EXPECT_TRUE(prints(run_retick({"help", "job", "add"}), "Usage: retick job add")); }

TEST(Usage, PrintsItsVersion) { EXPECT_TRUE(prints(run_retick({"--version"}), "retick 0.")); }

TEST(Usage, WrongUsageExitsWithTwoAndSaysWhatWouldBeRight) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{}, "Commands:"},
      {{"job"}, "backfill"},
      {{"jbo"}, "no command \"jbo\""},
      {{"job", "lst"}, "did you mean list?"},
      {{"job", "add", "a", "--retrys", "3"}, "did you mean --retries?"},
      {{"job", "add"}, "needs NAME"},
      {{"job", "add", "a", "--shell"}, "--shell needs a value"},
      {{"job", "add", "a", "--shell", "echo", "hello"}, "in quotes"},
      {{"job", "add", "a", "--retries", "many"}, "--retries: \"many\" is not a whole number"},
      {{"job", "add", "a", "--every", "1s", "--every", "2s"}, "--every is given twice"},
      {{"job", "add", "a", "--at", "soon"}, "--at: \"soon\" is not a valid time"},
      {{"job", "add", "a", "--shell", "\xff"}, "--shell: it is not UTF-8"},
      {{"job", "add", "a", "--script-file", "/nonexistent"}, "--script-file: cannot read /nonexistent"},
      {{"job", "add", "a", "--http-method", "PUT"}, "need --http URL"},
      {{"job", "add", "a", "--paused=perhaps"}, "neither true nor false"},
      {{"job", "remove", ""}, "NAME: it must not be empty"},
      {{"why", "a"}, "needs --at"},
      {{"logs", "0"}, "RUN: \"0\" is not a whole number from 1"},
      {{"status", "--data", ""}, "--data: it must not be empty"},
      {{"status", "--server", "nowhere"}, "--server: \"nowhere\" is not a URL"},
      {{"calendar", "set", "c", "--exclude", "2027-02-30"}, "--exclude: \"2027-02-30\" is not a valid date"},
      {{"calendar", "set", "c", "--extra", "2027-02-02..2027-02-01"}, "ends before it begins"},
      {{"serve", "--listen", "127.0.0.1:99999"}, "--listen: "},
      {{"executor", "--output-limit", "lots"}, "--output-limit: \"lots\" is not a size"},
      {{"executor", "--group", "billing"}, "retick group token billing"},
      {{"executor", "--name", "a/b"}, "--state"},
  };
  for (const auto& [words, message] : cases) EXPECT_TRUE(remarks(run_retick(words), 2, message));
}

TEST(Usage, AMistypedOptionsValueIsNotRepeated) {
  const Finished result = run_retick({"status", "--tokn=hunter2"});
  EXPECT_TRUE(remarks(result, 2, "did you mean --token?"));
  EXPECT_FALSE(result.err.contains("hunter2"));
}

TEST(Usage, TheDataFolderIsTheFlagThenTheVariableThenXdg) {
  const TempFolder folder;
  const std::string root = folder.path();
  EXPECT_TRUE(remarks(run_retick({"status"}), 1, "/.local/share/retick; start one with `retick serve"));
  EXPECT_TRUE(remarks(run_retick({"status"}, {"XDG_DATA_HOME=" + root}), 1, root + "/retick;"));
  const Words both{"XDG_DATA_HOME=" + root, "RETICK_DATA=" + root + "/b"};
  EXPECT_TRUE(remarks(run_retick({"status"}, both), 1, root + "/b;"));
  EXPECT_TRUE(remarks(run_retick({"--data", root + "/c", "job", "list"}, both), 1, root + "/c;"));
  EXPECT_TRUE(remarks(run_retick({"job", "--data", root + "/c", "list"}, both), 1, root + "/c;"));
  EXPECT_TRUE(remarks(run_retick({"runs"}, both), 1, root + "/b"));
  EXPECT_TRUE(remarks(run_retick({"replay", "verify"}, both), 1, root + "/b"));
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Next, PrintsInstantsInTheZone) {
  const Words berlin{"next", "0 2 * * *", "--zone", "Europe/Berlin", "--after", "2027-03-27 02:00"};
  EXPECT_EQ(run_retick(berlin + Words{"--count", "2"}).out, "2027-03-28T03:00:00+02:00\n2027-03-29T02:00:00+02:00\n");
  EXPECT_EQ(run_retick(berlin).lines().size(), 5U);
  EXPECT_EQ(objects(run_retick(berlin + Words{"--json"})).at(0).at("due"), "2027-03-28T03:00:00+02:00");
  EXPECT_EQ(run_retick({"next", "0 0 0 1 * ?", "--after", "2027-02-02", "--count", "1"}, {"TZ=Asia/Shanghai"}).out,
            "2027-03-01T00:00:00+08:00\n");
}

TEST(Next, SaysWhenThereIsNoMore) {
  const Finished result = run_retick({"next", "0 0 0 1 1 ? 2030", "--after", "2029-06-01"});
  EXPECT_EQ(result.out, "2030-01-01T00:00:00Z\n");
  EXPECT_TRUE(remarks(result, 0, "does not fire again"));
}

TEST(Next, RefusesBadInput) {
  EXPECT_TRUE(remarks(run_retick({"next", "0 61 * * * ?"}), 2, "minute"));
  EXPECT_TRUE(remarks(run_retick({"next", "* * * * *", "--zone", "Europe/Berlim"}), 2, "did you mean Europe/Berlin?"));
  EXPECT_TRUE(remarks(run_retick({"next", "* * * * *", "--count", "0"}), 2, "--count: "));
}

TEST(ConfigFile, AnErrorGivesFileLineAndKey) {
  const TempFolder folder;
  const std::string file = folder.path() / "retick.toml";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"executor_wiat = '1m'", ":2: executor_wiat: unknown key; did you mean executor_wait?"},
      {"executor_wait = 'long'", ":2: executor_wait: \"long\""},
      {"executor_wait = 5", ":2: executor_wait: write a DURATION in quotes"},
      {"fast_pool = -1", ":2: fast_pool: \"-1\" is not a whole number"},
      {"with_executor = 'yes'", ":2: with_executor: write true or false"},
      {"log_level = 'loud'", ":2: log_level: \"loud\" is not a level"},
      {"slow_pool = ", ":2: "},
  };
  for (const auto& [line, message] : cases) {
    ASSERT_TRUE(replace_file(file, "listen = '127.0.0.1:0'\n" + line + "\n"));
    EXPECT_TRUE(remarks(run_retick({"serve", "--config", file}), 2, file + message));
  }
  EXPECT_TRUE(remarks(run_retick({"serve", "--config", file + "x"}), 2, "--config: cannot read"));
}

TEST(ConfigFile, SetsWhatFlagsDoNot) {
  const TempFolder folder;
  const std::string file = folder.path() / "retick.toml";
  ASSERT_TRUE(replace_file(file, "listen = '127.0.0.1:0'\ndata = 'here'\nfast_pool = 7\nslow_pool = 8\n"));
  Process server(retick_command({"serve", "--config", file, "--slow-pool", "9"}));
  const Words status{"status", "--data", folder.path() / "here"};
  ASSERT_TRUE(wait_until([&] { return run_retick(status).code == 0; })) << server.err();
  EXPECT_TRUE(prints(run_retick(status), "fast 0 of 7, slow 0 of 9"));
}

}  // namespace
}  // namespace retick
