#include "types/java_regex.h"

#include <gmock/gmock.h>

#include <array>
#include <string>

#include "support/errors.h"

namespace forage {
namespace {

std::string AllMatches(std::string_view pattern, std::string_view text) {
  JavaRegex regex(pattern);
  std::string matches;
  for (bool found = regex.Find(text); found; found = regex.FindNext()) {
    matches.append("<").append(*regex.Group(0)).append(">");
  }
  return matches;
}

TEST(JavaRegex, TakesJavasSpellings) {
  for (const auto& [pattern, text, matches] : std::vector<std::array<std::string, 3>>{
           {R"([\u4e00-\u9fa5]+)", "a中文b", "<中文>"},
           {R"(\ud83d\ude00)", "a😀", "<😀>"},
           {R"([\ud800\udc00-\udbff\udfff\ud800-\udfff])", "a中😀", "<😀>"},
           {"[a-z&&[^aeiou]]+", "strong", "<str><ng>"},
           {"[a-c[x-z]]+", "abmyz", "<ab><yz>"},
           {R"([\w-.]+)", "a-b.c d", "<a-b.c><d>"},
           {"[]|:]+", "a]|:", "<]|:>"},
           {"[+--]+", "a+,-", "<+,->"},
           {"[[:alpha:]]+", "x:alp", "<:alp>"},
           {R"(\p{Alpha}+\P{Digit})", "é ab!", "<ab!>"},
           {R"(\p{IsHan}\p{InCJKUnifiedIdeographs})", "a中文", "<中文>"},
           {R"(\Q[a\E\0101)", "[aA", "<[aA>"},
           {R"(\bb)", "中b b", "<b>"},
           {"x*", "中x", "<><x><>"},
           {"a.b", "a\rb", ""}}) {
    EXPECT_EQ(AllMatches(pattern, text), matches) << pattern;
  }
}

TEST(JavaRegex, AWholeMatchTriesEveryBranch) {
  JavaRegex regex("(a)|(?<both>ab)");
  EXPECT_TRUE(regex.MatchesWhole("ab"));
  EXPECT_EQ(regex.Group(1), std::nullopt);
  EXPECT_EQ(regex.Group(*regex.FindGroup("both")), "ab");
  EXPECT_FALSE(JavaRegex(regex).MatchesWhole("abc"));
}

TEST(JavaRegex, RefusesWhatItCannotRun) {
  EXPECT_THAT([] { AllMatches("(a", ""); }, FailsWith("regular expression '(a'"));
  EXPECT_THAT([] { AllMatches("(a+)+$", std::string(60, 'a') + '!'); },
              FailsWith("nested repeats"));
}

}  // namespace
}  // namespace forage
