#include "session/folder_pattern.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "support/errors.h"

namespace forage {
namespace {

std::optional<FolderPattern::Captures> CapturesOf(std::string_view text, std::string_view path) {
  const FolderPattern pattern(text);
  FolderPattern::Captures captures;
  std::size_t level = 0;
  for (const std::string& name : Split(path, '/')) {
    if (!pattern.Matches(level++, name, captures)) return std::nullopt;
  }
  return captures;
}

TEST(FolderPattern, CapturesNamesAndTheirParts) {
  using Captures = FolderPattern::Captures;
  EXPECT_EQ(CapturesOf("*/*/{DT}", "2012/2012-01/2012-01-31"), (Captures{{"dt", "2012-01-31"}}));
  EXPECT_EQ(CapturesOf("{y}/{y}-{m}/*-*-{d}", "2012/2012-01/2012-01-31"),
            (Captures{{"y", "2012"}, {"m", "01"}, {"d", "31"}}));
  EXPECT_EQ(CapturesOf("log_{n}.d", "log_a.d.d"), (Captures{{"n", "a.d"}}));
}

TEST(FolderPattern, ARepeatedNameMustAgree) {
  EXPECT_TRUE(CapturesOf("{m}/{m}-{d}", "2012-01/2012-01-31"));
  EXPECT_FALSE(CapturesOf("{m}/{m}-{d}", "2012-01/2012-02-01"));
  EXPECT_FALSE(CapturesOf("{y}-{m}", "2012-"));
}

TEST(FolderPattern, RefusesWhatIsAmbiguous) {
  EXPECT_THAT([] { FolderPattern("{y}{m}"); }, FailsWith("two wildcards"));
  EXPECT_THAT([] { FolderPattern("{year"); }, FailsWith("expected {column}"));
}

}  // namespace
}  // namespace forage
