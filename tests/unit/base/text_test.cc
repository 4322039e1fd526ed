#include "base/text.h"

#include <gtest/gtest.h>

#include "base/console.h"

namespace forage {

TEST(Text, QuotedKeepsAValueOnOneLine) {
  EXPECT_EQ(Quoted("a\nb\x1b[2J\xff湖"), "'a\\nb\\x1B[2J\\xFF湖'");
  EXPECT_EQ(Quoted(std::string(100, 'x')), "'" + std::string(80, 'x') + "…'");
}

TEST(Text, HintsOnlyAtNearNames) {
  EXPECT_EQ(NearNameHint("srun_uptiem", {"srun_ip", "srun_uptime"}), "did you mean 'srun_uptime'?");
  EXPECT_EQ(NearNameHint("x", {"srun_ip", "y"}, "none"), "none");
}

TEST(Text, PercentDecodeLeavesAStrayPercentSign) {
  EXPECT_EQ(PercentDecode("a%2Fb%zz%4"), "a/b%zz%4");
  EXPECT_EQ(PercentDecode("%41"), "A");
}

TEST(Text, CountsReadWell) {
  EXPECT_EQ(Counted(1, "row"), "1 row");
  EXPECT_EQ(Counted(20'000'000, "row"), "20,000,000 rows");
  EXPECT_EQ(HumanBytes(1'650'000'001), "1.7 GB");
}

TEST(Console, ColumnsLineUpWithChineseText) {
  EXPECT_EQ(AlignColumns({{"湖北", "1"}, {"abc", "22"}}, "lr"), "湖北   1\nabc   22\n");
}

}  // namespace forage
