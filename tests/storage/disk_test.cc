// Real servers on disks that stall, fail, fill up and lose bytes.
#include <boost/json/serialize.hpp>
#include <sys/resource.h>

#include <map>
#include <set>

#include "base/clock.h"
#include "base/time_text.h"
#include "journal/journal.h"
#include "server/storage/budget.h"
#include "tests/harness/checks.h"
#include "tests/journal/stored_files.h"

namespace retick {
namespace {

namespace fs = std::filesystem;
namespace json = boost::json;
using namespace std::chrono_literals;

// Acts on the processes that start while it lives.
class FaultyDisk {
 public:
  FaultyDisk() {
    setenv("FAULTY_DISK", switches_.path().c_str(), 1);
    setenv("LD_PRELOAD", built_program("faulty_disk.so").c_str(), 1);
  }
  FaultyDisk(const FaultyDisk&) = delete;
  ~FaultyDisk() { leave_later_processes_alone(); }

  static void leave_later_processes_alone() { unsetenv("LD_PRELOAD"); }
  void begin(const std::string& fault) const { must(replace_file(switches_.path() / fault, "")); }
  void end(const std::string& fault) const { fs::remove(switches_.path() / fault); }

 private:
  TempFolder switches_;
};

// No page of the journal can be written, but the first lines of the server's log can.
void limit_file_size(ServerProcess& server, rlim_t size = 8192) {
  const rlimit limit{size, RLIM_INFINITY};
  ASSERT_EQ(prlimit(server.process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
}

bool health_becomes(const ServerProcess& server, long status, std::string_view text = {}) {
  return wait_until([&] {
    const ApiReply reply = http_call("GET", server.url() + "/healthz");
    return reply.status == status && reply.body.contains(text);
  });
}

Instant now() { return wall_instant(system_clock()); }
json::value storage_of(const ServerProcess& server) { return server.must("GET", "status").at("storage"); }

std::string reason_at(const ServerProcess& server, const std::string& job, const std::string& time) {
  return string_of(objects(server.cli({"why", job, "--at", time, "--json"})).at(0).at("reason"));
}

// Its script cannot be kept in less than that many bytes.
void add_and_remove_large_job(const ServerProcess& server, std::size_t bytes = 48'000) {
  server.must("POST", "jobs", json::serialize(json::object{{"name", "large"}, {"shell", std::string(bytes, ':')}}));
  server.must("DELETE", "jobs/large");
}

std::map<fs::path, std::string> contents_of(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    files[entry.path()] = entry.is_directory() ? "" : must(read_file(entry.path()));
  }
  return files;
}

// Of a journal that holds little but scripts, which its index repeats.
bool upkeep_is_near(const fs::path& data, std::uint64_t budget) {
  std::uint64_t kept = 0;
  BatchCursor cursor = must(Journal::open(data)).backwards();
  while (true) {
    const Result<const Batch*> batch = cursor.next();
    if (!batch && is_not_kept(batch.error())) return false;  // The pruner is at work.
    if (must(batch) == nullptr) return kept < budget / 4;
    kept += (*batch)->stored.size();
  }
}

Words lines_of(const fs::path& file) { return Finished{.out = read_file(file).value_or("")}.lines(); }

TEST(Disk, C05AStallFailsHealthAndNothingLeavesUnrecorded) {
  const FaultyDisk disk;
  ServerProcess server;
  FaultyDisk::leave_later_processes_alone();
  const auto executor = server.start_executor("one");
  const fs::path sightings = server.scratch("sightings");
  ASSERT_TRUE(prints(server.cli({"job", "add", "often", "--cron", "* * * * * ?", "--misfire", "skip", "--shell",
                                 fmt::format("echo $RETICK_DUE_MS >> '{}'", sightings.string())})));
  ASSERT_TRUE(wait_until([&] { return !lines_of(sightings).empty(); }));

  disk.begin("stall");
  ASSERT_TRUE(health_becomes(server, 503, "stalled"));
  const Instant slot = std::chrono::ceil<std::chrono::seconds>(now());
  EXPECT_EQ(server.call("POST", "groups", R"({"name":"refused"})").status, 503);
  std::this_thread::sleep_for(8s);
  for (const std::string& due : lines_of(sightings)) EXPECT_LT(std::stoll(due), to_ms(slot));
  disk.end("stall");

  ASSERT_TRUE(health_becomes(server, 200));
  ASSERT_TRUE(wait_until([&] { return std::stoll(lines_of(sightings).back()) > to_ms(slot + 8s); }));
  const Words ran = lines_of(sightings);
  EXPECT_EQ(std::set(ran.begin(), ran.end()).size(), ran.size());
  EXPECT_EQ(reason_at(server, "often", format_instant(slot)), "journal_stalled");
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST(Disk, C16AResultOutlastsAFailedSyncAndAKill) {
  const FaultyDisk disk;
  ServerProcess server;
  FaultyDisk::leave_later_processes_alone();
  const auto executor = server.start_executor("one");
  const fs::path ends = server.scratch("ends");
  const std::string shell = shell_wait_for(server.scratch("gate")) + fmt::format("; echo end >> '{}'", ends.string());
  ASSERT_TRUE(prints(server.cli({"job", "add", "gated", "--shell", shell})));
  const std::string run = server.cli({"job", "run", "gated"}).lines().at(0);
  ASSERT_TRUE(becomes(server, run, "running"));

  // The result arrives during the stall, and the commit that would hold it never succeeds.
  disk.begin("stall");
  must(replace_file(server.scratch("gate"), ""));
  ASSERT_TRUE(wait_until([&] { return !lines_of(ends).empty(); }));
  ASSERT_TRUE(health_becomes(server, 503, "stalled"));
  disk.begin("fail");
  disk.end("stall");
  ASSERT_TRUE(health_becomes(server, 503, "the journal has failed"));
  EXPECT_NE(objects(server.cli({"runs", "--json"})).at(0).at("status"), "succeeded");

  disk.end("fail");
  ASSERT_TRUE(wait_until([&] { return server.call("GET", "status").status == 200; }));
  ASSERT_TRUE(becomes(server, run, "succeeded"));
  server.kill();
  server.start();
  EXPECT_EQ(server.must("GET", "runs/" + run).at("status"), "succeeded");
  EXPECT_EQ(lines_of(ends).size(), 1U);
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST(Disk, C31FailedWritesAreRefusedAndNeedNoRepair) {
  ServerProcess server;
  for (const bool killed : {false, true}) {
    const std::string name = killed ? "second" : "first";
    server.must("POST", "groups", fmt::format(R"({{"name":"{}"}})", name));
    limit_file_size(server);
    EXPECT_NE(server.call("POST", "groups", R"({"name":"unsaved"})").status / 100, 2);
    ASSERT_TRUE(health_becomes(server, 503, "File too large"));
    // Also while it tries again.
    EXPECT_FALSE(wait_until([&] { return http_call("GET", server.url() + "/healthz").status == 200; }, 2'500ms));
    if (killed) {
      server.kill();
      server.start();
    } else {
      limit_file_size(server, RLIM_INFINITY);
      ASSERT_TRUE(health_becomes(server, 200));
    }
    EXPECT_EQ(server.call("GET", "groups/" + name).status, 200);
    EXPECT_EQ(server.call("GET", "groups/unsaved").status, 404);
  }
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST(Disk, C31ABackupUnderLoadRestoresTheSameJobsAndHistory) {
  ServerProcess server;
  auto executor = server.start_executor("one");
  ASSERT_TRUE(prints(server.cli({"job", "add", "often", "--every", "200ms", "--shell", "true"})));
  ASSERT_TRUE(wait_until([&] { return server.list("runs?status=succeeded").size() >= 5; }));
  const std::string backup = server.scratch("backup");
  const std::int64_t last = objects(server.cli({"backup", backup, "--json"})).at(0).at("last").as_int64();
  executor->stop(SIGTERM);
  server.stop();
  const auto events_of = [&](const std::string& data) {
    std::vector<json::object> events = objects(server.cli({"audit", "--json", "--job", "often", "--data", data}));
    std::erase_if(events, [&](const json::object& event) { return event.at("seq").as_int64() > last; });
    return events;
  };
  const std::vector<json::object> history = events_of(server.data());
  ASSERT_GT(history.size(), 10U);

  const auto files = contents_of(backup);
  EXPECT_EQ(events_of(backup), history);
  for (const Words& words : {Words{"runs"}, Words{"why", "often", "--at", "now"}, Words{"replay", "verify"}}) {
    EXPECT_TRUE(prints(server.cli(words + Words{"--data", backup})));
  }
  EXPECT_TRUE(remarks(server.cli({"serve", "--listen", "127.0.0.1:0", "--data", backup}), 1, "retick restore"));
  fs::remove_all(server.data());
  EXPECT_TRUE(remarks(server.cli({"restore", backup}), 0, "retick release"));
  EXPECT_TRUE(contents_of(backup) == files);

  const std::string token = server.admin_token();
  server.start();
  executor = server.start_executor("one");
  EXPECT_EQ(server.admin_token(), token);
  EXPECT_EQ(events_of(server.data()), history);
  EXPECT_TRUE(prints(server.cli({"status"}), "all held"));
  const auto newest_run = [&] { return server.list("runs").at(0).at("id").as_int64(); };
  EXPECT_LT(newest_run(), 1'000'000);
  EXPECT_TRUE(prints(server.cli({"release"}), "Released"));
  EXPECT_TRUE(wait_until([&] { return newest_run() > 1'000'000'000'000'000; }));
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
}

TEST(Disk, C30TheFolderKeepsToItsBudgetThroughKillsAndBackups) {
  constexpr std::uint64_t kBudget = 8 << 20;
  ServerProcess server({"--retention-size", "8MiB"});
  const auto executor = server.start_executor("one");
  ASSERT_TRUE(prints(server.cli({"job", "add", "often", "--every", "1s", "--shell", "true"})));
  ASSERT_TRUE(wait_until([&] { return !server.list("runs?status=succeeded").empty(); }));
  const std::string first_slot = string_of(server.list("runs?status=succeeded").at(0).at("due"));

  // Three times the budget goes through, in steps that leave the pruner time on any machine.
  for (int step = 1; step <= 50; ++step) {
    for (int job = 0; job < 10; ++job) add_and_remove_large_job(server);
    if (step % 12 == 0) {
      server.kill();
      server.start();
    }
    if (step == 30) {
      ASSERT_TRUE(prints(server.cli({"backup", server.scratch("backup")})));
    }
    ASSERT_TRUE(wait_until([&] { return upkeep_is_near(server.data(), kBudget); }));
    ASSERT_LE(folder_bytes(server.data()), kBudget) << "at step " << step;
  }
  EXPECT_GT(storage_of(server).at("first_seq").as_int64(), 1);
  EXPECT_TRUE(prints(server.cli({"status"}), "of 8.0 MiB"));
  EXPECT_FALSE(objects(server.cli({"audit", "--kind", "pruned", "--json"})).empty());
  EXPECT_TRUE(prints(server.cli({"why", "often", "--at", first_slot}), "no longer kept"));
  const std::string since = format_instant(now());
  EXPECT_TRUE(wait_until([&] { return !server.list("runs?status=succeeded&since=" + since).empty(); }));
  EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
  EXPECT_TRUE(prints(server.cli({"replay", "verify", "--data", server.scratch("backup")})));
}

TEST(Disk, AQuietServerPrunesByAgeIntoItsArchive) {
  const TempFolder archive;
  const ServerProcess server({"--retention-age", "1s", "--archive", archive.path()});
  ASSERT_TRUE(wait_until([&] { return storage_of(server).at("first_seq").as_int64() > 1; }));
  fs::path oldest = "~";
  for (const auto& entry : fs::directory_iterator(archive.path())) oldest = std::min(oldest, entry.path().filename());
  EXPECT_TRUE(prints(server.cli({"audit", "--kind", "started", "--data", archive.path() / oldest}), "started"));
}

class Damage : public testing::Test {
 protected:
  Damage() {
    server.must("POST", "jobs", R"({"name":"kept","shell":"true"})");
    server.stop();
  }

  void expect_refusals(std::string_view text) const {
    for (const Words& words : {Words{"serve", "--listen", "127.0.0.1:0"}, Words{"runs"}, Words{"audit"},
                               Words{"why", "kept", "--at", "now"}, Words{"backup", server.scratch("backup")}}) {
      EXPECT_TRUE(remarks(server.cli(words), 1, text)) << words[0];
    }
    EXPECT_TRUE(remarks(server.cli({"replay", "verify"}), 1, file.string()));
  }

  void expect_salvage() {
    EXPECT_TRUE(prints(server.cli({"salvage"}), "1 job"));
    server.start();
    EXPECT_EQ(server.call("GET", "jobs/kept").status, 200);
    EXPECT_TRUE(prints(server.cli({"replay", "verify"})));
  }

  Bytes last_batch() const {
    const Journal journal = must(Journal::open(server.data()));
    return must(journal.stored_batch(must(journal.head()).seq)).bytes;
  }

  ServerProcess server;
  fs::path file = journal_file(server.data());
};

TEST_F(Damage, AFlippedByteNamesTheWayBack) {
  const Bytes batch = last_batch();
  flip_within(file, batch.view(), batch.size() - 9);
  expect_refusals("retick salvage");
  expect_salvage();
}

TEST_F(Damage, ATruncatedOrEmptiedFileNamesTheWayBack) {
  const std::string contents = must(read_file(file));
  fs::resize_file(file, 0);
  expect_refusals("retick salvage");
  EXPECT_TRUE(remarks(server.cli({"salvage"}), 1, "only `retick restore` can help"));
  must(replace_file(file, contents.substr(0, contents.size() - 1)));
  expect_refusals("retick salvage");
  expect_salvage();
}

TEST_F(Damage, ATreeThatCrashesTheDatabaseNamesTheWayBack) {
  // The first entry of each leaf then lies 64 KiB further on, which for the last pages is past the end of the file.
  constexpr std::size_t kFlagsAt = 10;
  constexpr std::size_t kEntriesAt = 16;
  constexpr char kLeaf = 2;
  std::string contents = must(read_file(file));
  for (std::size_t page = 0; page < contents.size(); page += static_cast<std::size_t>(getpagesize())) {
    if (contents[page + kFlagsAt] == kLeaf) std::fill_n(&contents[page + kEntriesAt], 8, '\xf8');
  }
  must(replace_file(file, contents));
  expect_refusals("cannot follow its own pages; `retick salvage`");
  expect_salvage();
}

TEST_F(Damage, ANewerFormatIsRefusedAndNotSalvaged) {
  const Bytes batch = last_batch();
  std::string contents = must(read_file(file));
  for (std::size_t at = 0; (at = contents.find(as_chars(batch.view()), at)) != std::string::npos;) {
    ++contents[at + offsetof(BatchHeader, format)];
    ++contents[at + offsetof(BatchHeader, chain)];
  }
  must(replace_file(file, contents));
  expect_refusals("newer retick");
  EXPECT_TRUE(remarks(server.cli({"salvage"}), 1, "newer retick"));
  EXPECT_TRUE(must(read_file(file)) == contents);
}

}  // namespace
}  // namespace retick
