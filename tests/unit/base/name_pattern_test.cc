#include "base/name_pattern.h"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <random>

namespace forage {
namespace {

TEST(NamePattern, MatchesAsTheShellsStarDoes) {
  std::mt19937 random(3);
  const auto text_of = [&](std::string_view letters) {
    std::string text(random() % 6, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string pattern = text_of("a_**");
    const std::string name = text_of("aa_A");
    EXPECT_EQ(NamePattern(pattern).Matches(name), fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        << pattern << " against " << name;
  }
}

TEST(NamePattern, KeepsOtherCharactersLiteral) {
  EXPECT_EQ(NamePattern("a_%25%5C%2A*").LikeText(), "a_%_*%");
  EXPECT_FALSE(NamePattern::IfWild("a%2A"));
  EXPECT_TRUE(NamePattern("Order_*").Matches("order_1", /*ignores_case=*/true));
}

}  // namespace
}  // namespace forage
