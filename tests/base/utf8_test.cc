#include "base/utf8.h"

#include <gtest/gtest.h>

namespace retick {
namespace {

TEST(Utf8, ReplacesOnlyWhatIsInvalid) {
  EXPECT_TRUE(is_utf8("工资 payroll"));
  EXPECT_FALSE(is_utf8("caf\xE9"));
  EXPECT_FALSE(is_utf8("\xED\xA0\x80"));
  EXPECT_EQ(to_utf8("caf\xE9 工资"), "caf\uFFFD 工资");
}

TEST(Utf8, CutsAtACharacterBoundary) {
  EXPECT_EQ(cut_utf8("工资", 5), "工");
  EXPECT_EQ(cut_utf8("工资", 6), "工资");
  EXPECT_EQ(cut_utf8("工资", 2), "");
}

TEST(Utf8, PrintableTextCannotSteerATerminal) { EXPECT_EQ(printable("a\n\x1B[2J\u009B工"), "a\\n\\u{1b}[2J\\u{9b}工"); }

}  // namespace
}  // namespace retick
