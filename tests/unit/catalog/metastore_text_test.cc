#include "catalog/metastore/metastore_text.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "base/text.h"

namespace forage {
namespace {

TEST(MetastoreText, AnyPropertyFitsAndComesBack) {
  constexpr std::array kPieces = {"a", "\\", "u", "\\u0041", "7f16", "é", "编", "😀", "\\n"};
  std::mt19937 random(16);
  for (int round = 0; round < 200; ++round) {
    const bool is_escaped = round % 2 == 0;
    std::string text;
    for (auto count = random() % (round < 20 ? 5000 : 30); count > 0; --count) {
      text += kPieces[random() % kPieces.size()];
    }
    const Properties plain = {{kEscapedProperty, is_escaped ? "true" : "false"},
                              {"forage.source", text},
                              {"forage.source.columns", text},
                              {"theirs", "\\u0041"}};
    const Properties stored = StoredProperties(plain);
    for (const auto& [name, value] : stored) {
      ASSERT_LE(value.size(), kStoredTextMax);
      ASSERT_TRUE(is_escaped ? IsAsciiText(value) : IsValidUtf8(value));
    }
    ASSERT_EQ(PlainProperties(stored), plain);
  }
}

TEST(MetastoreText, ACommentIsCutBetweenCharacters) {
  EXPECT_EQ(StoredComment("a😀b", false, 2), "a");
  EXPECT_EQ(StoredComment("a😀b", false, 3), "a😀");
  EXPECT_EQ(StoredComment("编😀", true, 17), "\\u7f16");
  EXPECT_EQ(PlainComment("\\u7f16 \\user \\u12", true), "编 \\user \\u12");
}

}  // namespace
}  // namespace forage
