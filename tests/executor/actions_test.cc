// Shell, script and http actions, and their output, with real processes and sockets.
#include <fcntl.h>

#include <csignal>

#include "base/files.h"
#include "base/utf8.h"
#include "schemas/flat.h"
#include "tests/executor/rig.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kTail = 16384;

using Shell = Rig;

TEST_F(Shell, TheMessageIsTheLastLineOrTheFailure) {
  start();
  const HeardResult fine = run(shell("printf 'one\\ntwo\\r\\n \\n\\n'"));
  EXPECT_EQ(fine.status, Status::succeeded);
  EXPECT_EQ(fine.message, "two");
  EXPECT_EQ(fine.tail, "one\ntwo\r\n \n\n");
  EXPECT_EQ(run(shell("printf sp; sleep 0.05; printf lit; echo noise >&2")).message, "split");

  const HeardResult broken = run(shell("echo cause >&2; echo later; exit 3"));
  EXPECT_EQ(broken.status, Status::failed);
  EXPECT_EQ(broken.exit_code, 3);
  EXPECT_EQ(broken.message, "exit status 3: cause");
  EXPECT_EQ(broken.output_size, 12);
  EXPECT_EQ(run(shell("echo only; exit 1")).message, "exit status 1: only");
  EXPECT_EQ(run(shell("kill -KILL $$")).message, "signal 9 (SIGKILL)");
  EXPECT_EQ(run(shell("-x")).exit_code, 127);
  EXPECT_EQ(run(shell("printf %s \"$1\""), std::string(9000, 'x')).message, std::string(4096, 'x'));
}

TEST_F(Shell, TheParameterIsData) {
  start();
  for (const std::string& param :
       {std::string("'; $(exit 1) `x` \"é\" *\n-n"), std::string(65536, 'p'), std::string()}) {
    run(shell(R"([ "$1" = "$RETICK_PARAM" ] && printf '<%s>' "$1")"), param);
    EXPECT_EQ(read(last_run).bytes, "<" + param + ">");
  }
  EXPECT_TRUE(has(run(shell("true"), std::string("a\0b", 3)).message, "NUL byte"));
  EXPECT_TRUE(has(run(shell("true"), std::string(200'000, 'p')).message, "the parameter has 200000 bytes"));

  ActionT action;
  action.kind = ActionKind::shell;
  action.source = "echo \"<$1>\"";
  action.param = "own";
  EXPECT_EQ(run(pack(action)).message, "<own>");
  EXPECT_EQ(run(pack(action), "").message, "<>");
}

TEST_F(Shell, TheEnvironmentDescribesTheRun) {
  start();
  EXPECT_EQ(run(shell("echo $RETICK_JOB $RETICK_RUN $RETICK_DUE $RETICK_DUE_MS $RETICK_ATTEMPT $RETICK_SHARD "
                      "$RETICK_SHARDS ${RETICK_PARENTS-none}"))
                .message,
            "payroll 1 2027-03-01T00:00:00+08:00 1803830400000 2 1 3 none");
  EXPECT_EQ(run({.action = shell(R"(cd /; echo "$RETICK_PARENT_MESSAGE"; cat "$RETICK_PARENTS")"),
                 .parents = {{"a", 7, 0, "say \"é\""}, {"b", 8, 2, ""}}})
                .tail,
            "say \"é\"\n"
            R"([{"job":"a","run":7,"shard":0,"message":"say \"é\""},{"job":"b","run":8,"shard":2,"message":""}])");
  EXPECT_TRUE(fs::is_empty(options.state / "running"));
}

TEST_F(Shell, NothingOfOursReachesTheChild) {
  setenv("RETICK_TOKEN", "right-token", 1);
  setenv("RETICK_XXL_TOKEN", "right-token", 1);
  setenv("ORDINARY", "inherited", 1);
  const Fd inheritable(open("/dev/null", O_RDONLY));
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  start();
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);

  const std::string environment = run(shell("env | grep -E '^(RETICK_|ORDINARY)'")).tail;
  EXPECT_TRUE(has(environment, "ORDINARY=inherited"));
  EXPECT_FALSE(has(environment, "right-token"));
  EXPECT_EQ(run(shell("readlink /proc/$$/fd/0; ls /proc/$$/fd; true")).tail, "/dev/null\n0\n1\n2\n");
  EXPECT_EQ(run(shell("exec grep -E '^Sig(Blk|Ign)' /proc/self/status")).tail,
            "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  for (const char* name : {"RETICK_TOKEN", "RETICK_XXL_TOKEN", "ORDINARY"}) unsetenv(name);
}

TEST_F(Shell, AKillEndsEverythingTheCommandStarted) {
  start();
  // `timeout` moves to a process group of its own.
  const auto id = begin({0, shell("sleep 100 & a=$!; timeout 100 sh -c \"echo $a \\$\\$; exec sleep 100\" & wait")});
  const std::string pids = first_line(id);
  peer->stop(id);
  EXPECT_EQ(result_of(id).status, Status::killed);
  EXPECT_EQ(result_of(id).message, "killed: signal 15 (SIGTERM): " + pids);
  EXPECT_FALSE(is_running(pids.substr(0, pids.find(' '))));
  EXPECT_FALSE(is_running(pids.substr(pids.find(' ') + 1)));
}

TEST_F(Shell, KillingManyAtOnceEndsEachOfThemAndNoOther) {
  options.concurrency = 24;
  start();
  std::vector<std::string> pids;
  pids.reserve(options.concurrency);
  while (pids.size() < options.concurrency) pids.push_back(first_line(begin({0, shell("sleep 100 & echo $!; wait")})));
  for (std::uint64_t id = 2; id <= pids.size(); ++id) peer->stop(id);
  for (std::uint64_t id = 2; id <= pids.size(); ++id) {
    EXPECT_EQ(result_of(id).status, Status::killed);
    EXPECT_FALSE(is_running(pids[id - 1]));
  }
  EXPECT_TRUE(is_running(pids.front()));
  peer->stop(1);
  EXPECT_EQ(result_of(1).status, Status::killed);
}

TEST_F(Shell, WhatIgnoresTermIsKilledBeforeTheResultIsSent) {
  start();
  const auto id = begin({0, shell("sh -c 'trap \"\" TERM; echo $$; exec sleep 100' & wait")});
  const std::string pid = first_line(id);
  peer->stop(id);
  EXPECT_GE(result_of(id).duration_ms, 5000);
  EXPECT_FALSE(is_running(pid));
}

TEST_F(Shell, TheExecutorEnforcesTheTimeOut) {
  start();
  const HeardResult result = run({.action = shell("kill -STOP $$"), .timeout_ms = 200});
  EXPECT_EQ(result.status, Status::timed_out);
  EXPECT_GE(result.duration_ms, 200);
}

TEST_F(Shell, BackgroundProcessesDoNotHoldTheRun) {
  start();
  const HeardResult result = run(shell("sleep 100 & echo $!"));
  EXPECT_EQ(result.status, Status::succeeded);
  EXPECT_TRUE(has(result.tail, "left processes running"));
  ASSERT_TRUE(is_running(result.message));
  kill(std::stoi(result.message), SIGKILL);
}

TEST_F(Shell, WindowsLineEndsAreNotPartOfTheLastWord) {
  start();
  EXPECT_EQ(run(shell("\uFEFFecho a\r\necho b\r")).tail, "a\nb\n");
}

TEST_F(Shell, ManyRunAtOnce) {
  options.concurrency = 12;
  start();
  fs::create_directory(folder.path() / "met");
  const Bytes meet =
      shell(R"sh(cd "$1"; : >$RETICK_RUN; until set -- *; [ $# = 12 ]; do sleep 0.1; done; echo $RETICK_RUN)sh");
  for (int count = 0; count < 12; ++count) begin({0, meet, folder.path() / "met"});
  for (std::uint64_t id = 1; id <= 12; ++id) EXPECT_EQ(result_of(id).message, std::to_string(id));
}

struct ScriptCase {
  Language language;
  std::string program;
  std::string source;
};

class Script : public Rig, public testing::WithParamInterface<ScriptCase> {};

TEST_P(Script, GetsThreeArgumentsAlsoWhenSavedOnWindows) {
  const auto& [language, program, source] = GetParam();
  start();
  const bool installed = run(shell("command -v " + program)).status == Status::succeeded;
  if (!installed) {
    EXPECT_EQ(run(action_of(ActionKind::script, source, language)).message,
              "exit status 127: " + program + " is not installed on the executor's host, or is not in its PATH");
    GTEST_SKIP() << program << " is not installed; only the failure was checked";
  }
  std::string windows = "\uFEFF";
  for (const char c : source) windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const std::string param : {"two wörds", "--help", "--", ""}) {
    EXPECT_EQ(run(action_of(ActionKind::script, param.empty() ? source : windows, language), param).tail,
              param + "|1|3\n");
  }
  EXPECT_TRUE(fs::is_empty(options.state / "running"));
}

INSTANTIATE_TEST_SUITE_P(
    Languages, Script,
    testing::Values(ScriptCase{Language::shell, "bash", "a=(\"$@\")\nIFS='|'\necho \"${a[*]}\"\n"},
                    ScriptCase{Language::python, "python3", "import sys\nprint('|'.join(sys.argv[1:]))\n"},
                    ScriptCase{Language::node, "node", "console.log(process.argv.slice(2).join('|'))\n"},
                    ScriptCase{Language::php, "php", "<?php\necho implode('|', array_slice($argv, 1)), \"\\n\";\n"},
                    ScriptCase{Language::powershell, "pwsh", "Write-Output ($args -join '|')\n"}),
    [](const auto& each) { return each.param.program; });

using Output = Rig;

TEST_F(Output, CanBeFollowedLive) {
  start();
  EXPECT_FALSE(read(99).found);
  const auto id =
      begin({0, shell("echo one; until [ -e \"$1\" ]; do sleep 0.02; done; echo two >&2"), folder.path() / "go"});
  EXPECT_EQ(first_line(id), "one");
  const HeardOutput live = read(id, 1000);
  EXPECT_TRUE(live.found && !live.ended && live.size == 4 && live.bytes.empty());
  ASSERT_TRUE(replace_file(folder.path() / "go", ""));
  result_of(id);
  peer->settle({id});
  const HeardOutput rest = read(id, 4);
  EXPECT_TRUE(rest.ended);
  EXPECT_EQ(rest.bytes, "two\n");
}

TEST_F(Output, KeepsTheStartAndTheTrueTailPastTheLimit) {
  options.output_limit = 40'000;
  start();
  std::string all;
  for (int number = 1; number <= 100'000; ++number) all += std::to_string(number) + "\n";
  for (const std::size_t size : {100UL, kTail + 1, 40'000UL, 40'001UL, all.size()}) {
    const HeardResult result = run(shell("seq 100000 | head -c $1"), std::to_string(size));
    const std::string kept = read(last_run).bytes;
    const std::string written = all.substr(0, size);
    EXPECT_EQ(result.tail, written.substr(size - std::min(size, kTail)));
    EXPECT_EQ(result.output_size, kept.size());
    const std::string cut =
        all.substr(0, 40'000 - kTail) +
        "\n[retick: output cut here: the limit is 40000 bytes. Its last 16 KiB follow when the run ends.]\n" +
        result.tail;
    EXPECT_TRUE(kept == (size <= 40'000 ? written : cut)) << size;
  }
}

TEST_F(Output, IsCutBetweenCharacters) {
  options.output_limit = 40'001;
  start();
  const HeardResult result = run(shell("yes € | head -n 50000 | tr -d '\\n'"));
  EXPECT_TRUE(is_utf8(result.tail));
  const std::string kept = read(last_run).bytes;
  EXPECT_TRUE(is_utf8(kept) && kept.ends_with(result.tail) && kept.contains("output cut"));
}

TEST_F(Output, TheTailIsReportedEvenIfNoFileCanBeWritten) {
  start();
  fs::remove(options.state / "output");
  ASSERT_TRUE(replace_file(options.state / "output", "in the way"));
  const HeardResult result = run(shell("seq 100000"));
  EXPECT_EQ(result.status, Status::succeeded);
  EXPECT_EQ(result.tail.size(), kTail);
  EXPECT_TRUE(result.tail.ends_with("\n100000\n"));
}

TEST_F(Output, ExistsOnlyIfWrittenAndIsDeletedWhenOld) {
  start();
  run(shell("true"));
  EXPECT_TRUE(fs::is_empty(options.state / "output"));
  run(shell("echo old"));
  run(shell("echo new"));
  peer->settle({1, 2, 3});
  peer->release();
  executor->stop();
  ASSERT_TRUE(wait_for_exit());

  const fs::path old = options.state / "output/000000000000004d/0/2.log";
  fs::last_write_time(old, fs::file_time_type::clock::now() - std::chrono::days{8});
  fs::last_write_time(old.parent_path() / "3.log", fs::file_time_type::clock::now() - std::chrono::days{6});
  start();
  until([&] { return !fs::exists(old); });
  EXPECT_FALSE(read(2).found);
  EXPECT_EQ(read(3).bytes, "new\n");
}

TEST_F(Output, TheOldestGivesWayToTheTotalUnlessItsRunGoesOn) {
  options.output_limit = 40'000;
  options.output_total = 100 << 10U;
  start();
  first_line(begin({0, shell("echo going; exec sleep 100")}));
  // Each takes 20 KiB. The pause gives each file a time of its own.
  while (last_run < 21) run(shell("sleep 0.02; head -c 20000 /dev/zero"));
  for (std::uint64_t id = 2; id <= 16; ++id)
    until([&] { return !fs::exists(options.state / fmt::format("output/000000000000004d/0/{}.log", id)); });
  for (std::uint64_t id = 18; id <= 21; ++id) EXPECT_EQ(read(id).bytes.size(), 20'000) << id;
  EXPECT_EQ(read(1).bytes, "going\n");
}

class Http : public Rig {
 protected:
  Http() {
    on_request = [this](const http::Request& request, const http::Responder& responder) {
      requests.push_back(request);
      if (response) responder.respond(*response);
    };
    action.kind = ActionKind::http;
    action.http = std::make_unique<HttpCallT>();
    action.http->url = options.server + "/hook";
    start();
  }

  void add_header(const std::string& name, const std::string& value) {
    action.http->headers.push_back(std::make_unique<HttpHeaderT>());
    action.http->headers.back()->name = name;
    action.http->headers.back()->value = value;
  }

  HeardResult call(std::optional<std::string> param = {}) { return run(pack(action), std::move(param)); }

  ActionT action;
  std::optional<http::Response> response = http::Response{.body = "done\nwell\n"};
  std::vector<http::Request> requests;
};

TEST_F(Http, SendsTheRunAndKeepsTheBody) {
  add_header("X-Key", "välue");
  add_header("X-Empty", "");
  const HeardResult result = call("unused");
  EXPECT_EQ(result.status, Status::succeeded);
  EXPECT_EQ(result.exit_code, 200);
  EXPECT_EQ(result.message, "done\nwell");
  EXPECT_EQ(result.tail, "done\nwell\n");
  const http::Request& request = requests.at(0);
  EXPECT_EQ(request.method + request.body, "GET");
  EXPECT_EQ(request.header("X-Key"), "välue");
  EXPECT_EQ(request.header("X-Empty"), "");
  EXPECT_EQ(request.header("Retick-Run"), "1");
  EXPECT_EQ(request.header("Retick-Due"), "2027-03-01T00:00:00+08:00");
  EXPECT_EQ(request.header("Retick-Shard"), "1");
}

TEST_F(Http, ChoosesMethodAndBody) {
  const auto sent = [&](const std::string& method, const std::string& body, const std::string& param) {
    action.http->method = method;
    action.http->body = body;
    EXPECT_EQ(call(param).status, Status::succeeded);
    return requests.back().method + " " + requests.back().body;
  };
  EXPECT_EQ(sent("", "own", "param"), "POST own");
  EXPECT_EQ(requests.back().header("Content-Type"), "text/plain; charset=utf-8");
  add_header("content-type", "application/json");
  EXPECT_EQ(sent("PUT", "", std::string("a\0b", 3)), std::string("PUT a\0b", 7));
  EXPECT_EQ(requests.back().header("Content-Type"), "application/json");
  EXPECT_EQ(sent("POST", "", ""), "POST ");
  EXPECT_EQ(sent("DELETE", "", "param"), "DELETE ");
  EXPECT_EQ(sent("HEAD", "", "param"), "HEAD ");
}

TEST_F(Http, JudgesByStatusAndFollowsNoRedirect) {
  response = {.status = 302, .headers = {{"Location", "/elsewhere"}}, .body = "moved"};
  EXPECT_EQ(call().message, "HTTP status 302: moved");
  EXPECT_EQ(requests.size(), 1);
  action.http->accept = {302};
  EXPECT_EQ(call().status, Status::succeeded);
  response->status = 200;
  EXPECT_EQ(call().status, Status::failed);
}

TEST_F(Http, RefusesWhatIsNotAPlainHttpRequest) {
  add_header("X-Key", "one\r\nX-Other: two");
  EXPECT_EQ(call().message, "the value of the header X-Key must be one line");
  action.http->method = "GET / HTTP/1.1";
  EXPECT_TRUE(has(call().message, "the method must be one word"));
  for (const std::string& url : {"file://" + folder.path().string(), server->address().text()}) {
    action.http->url = url;
    EXPECT_EQ(call().message, "the URL must start with http:// or https://");
  }
  EXPECT_TRUE(requests.empty());
}

TEST_F(Http, CanBeKilledAndFailsWhenTheConnectionDrops) {
  response.reset();
  begin({0, pack(action)});
  begin({0, pack(action)});
  until([&] { return requests.size() == 2; });
  peer->stop(1);
  EXPECT_EQ(result_of(1).status, Status::killed);
  server.reset();
  EXPECT_TRUE(has(result_of(2).message, "the request failed"));
}

TEST_F(Http, VerifiesCertificates) {
  const auto listener =
      begin({0, shell(R"(cd "$1" && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
      -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1 2>/dev/null &&
      timeout 120 openssl s_server -accept 127.0.0.1:0 -cert cert.pem -key key.pem -no_dhe -www)"),
             folder.path()});
  const std::string line = first_line(listener);
  ASSERT_TRUE(line.starts_with("ACCEPT 127.0.0.1:")) << line;
  const std::string port = line.substr(line.find(':'));
  const auto status = [&](const std::string& host, const std::string& ca_file, bool insecure) {
    action.http->url = "https://" + host + port;
    action.http->ca_file = ca_file;
    action.http->insecure = insecure;
    return call().status;
  };
  EXPECT_EQ(status("127.0.0.1", "", true), Status::succeeded);
  EXPECT_EQ(status("127.0.0.1", folder.path() / "cert.pem", false), Status::succeeded);
  EXPECT_EQ(status("localhost", folder.path() / "cert.pem", false), Status::failed);
  EXPECT_EQ(status("127.0.0.1", "", false), Status::failed);
  EXPECT_TRUE(has(result_of(last_run).message, "certificate"));
}

}  // namespace
}  // namespace retick
