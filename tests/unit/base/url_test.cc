#include "base/url.h"

#include <gtest/gtest.h>

#include <random>

namespace forage {
namespace {

TEST(Url, HasEachPart) {
  const Url url = Url::Split("PG://me:p%20w@a:1,[::1]:2,c/db/t%2A?x=1&y=%26");
  EXPECT_EQ(url.scheme, "pg");
  EXPECT_EQ(url.user, "me");
  EXPECT_EQ(url.password, "p w");
  ASSERT_EQ(url.hosts.size(), 3U);
  EXPECT_EQ(url.hosts[1].name, "::1");
  EXPECT_EQ(url.hosts[1].port, "2");
  EXPECT_EQ(url.hosts[2].port, "");
  EXPECT_EQ(url.path, "db/t%2A");
  EXPECT_EQ(url.options, (decltype(url.options){{"x", "1"}, {"y", "&"}}));
}

TEST(Url, TakesAnyMarksInAPassword) {
  constexpr std::string_view kMarks = "a@:/?&=,[]#";
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string password(random() % 8, ' ');
    for (char& mark : password) mark = kMarks[random() % kMarks.size()];
    const Url url = Url::Split("mysql://me:" + password + "@host:1/db");
    EXPECT_EQ(url.password, password);
    EXPECT_EQ(url.hosts[0].name, "host");
    EXPECT_EQ(url.path, "db");
  }
}

}  // namespace
}  // namespace forage
