#include <gtest/gtest.h>

#include "history/export/export.h"
#include "tests/replay/stories.h"
#include "tests/support/temp_folder.h"
#include "tools/replay/verify.h"

namespace retick {
namespace {

namespace fs = std::filesystem;

// Why the first export in the folder that is not decided again fails; empty if none does.
std::string fault_in(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name == "README.md" || name == "CMakeLists.txt" || name == "recordings_test.cc") continue;
    const VerifyReport report = verify(entry.path());
    if (report.failure) {
      return fmt::format("{}: {}\n{}\n{}", name, report.failure->message, report.failure->recorded,
                         report.failure->decided);
    }
    if (report.other_rules_events > 0) return name + " was recorded under other rules";
    if (report.decisions == 0) return name + " has no decision";
  }
  return "";
}

// It begins in the middle, so that it has a base with open runs.
void record_example(const fs::path& file, const Forgery& forge) {
  const TempFolder real;
  const TempFolder forged;
  JournalBuilder builder(real.path());
  std::vector<DispatchOrder> open;
  for (std::uint32_t turn = 0; turn < 70; ++turn) eventful_turn(builder, turn, open);
  copy_forged(builder.journal(), forged.path(), forge);
  must(write_export(must(Journal::open(forged.path())), file, {.since = JournalBuilder::kStart + Millis{2'000}}));
}

TEST(Recordings, AreAllDecidedAgain) { EXPECT_EQ(fault_in("tests/recordings"), ""); }

TEST(Recordings, AFreshOnePasses) {
  const TempFolder folder;
  const fs::path file = folder.path() / "varied.retick";
  record_example(file, [](auto&&...) {});
  ASSERT_EQ(fault_in(folder.path()), "");
  EXPECT_GT(verify(file).decisions, 500U);
  if (const char* keep = std::getenv("RETICK_RECORD")) fs::copy_file(file, keep, fs::copy_options::overwrite_existing);
}

TEST(Recordings, OneThatTheEngineDecidesOtherwiseFails) {
  const TempFolder folder;
  event::Dispatched other;
  record_example(folder.path() / "forged.retick", [&](const BatchHeader& header, auto& events, std::uint32_t&) {
    const auto found = std::ranges::find(events, event::Kind::dispatched, &Event::kind);
    if (header.first < 500 || found == events.end()) return;
    const event::Dispatched& real = *found->template as<event::Dispatched>();
    other = {real.run(), real.job(), real.executor(), real.pool() == Pool::fast ? Pool::slow : Pool::fast};
    *found = Event::of(other);
  });
  EXPECT_TRUE(fault_in(folder.path()).contains("differs from what the engine decides"));
}

TEST(Recordings, OneUnderOtherRulesFails) {
  const TempFolder folder;
  record_example(folder.path() / "old.retick", [](const BatchHeader&, auto&, std::uint32_t& rules) { ++rules; });
  EXPECT_EQ(fault_in(folder.path()), "old.retick was recorded under other rules");
}

}  // namespace
}  // namespace retick
