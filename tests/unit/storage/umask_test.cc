#include <fmt/format.h>
#include <gmock/gmock.h>

#include "storage/remote/hdfs/permissions.h"

namespace forage::remote {
namespace {

TEST(Umask, EveryOneReadsTheSameInDigitsAndInLetters) {
  const auto letters = [](unsigned kept) {
    return std::string((kept & 4) != 0 ? "r" : "") + ((kept & 2) != 0 ? "w" : "") +
           ((kept & 1) != 0 ? "x" : "");
  };
  for (unsigned umask = 0; umask <= 0777; ++umask) {
    EXPECT_EQ(ParseUmask(fmt::format("{:o}", umask)), umask);
    EXPECT_EQ(ParseUmask(fmt::format("{:04o}", umask)), umask);
    EXPECT_EQ(ParseUmask(fmt::format("u={}, g={},o={}", letters(~umask >> 6), letters(~umask >> 3),
                                     letters(~umask))),
              umask);
  }
}

TEST(Umask, ClausesStartFromNoPermissionAsInHadoop) {
  EXPECT_EQ(ParseUmask("ug=rwx"), 007);
  EXPECT_EQ(ParseUmask("a+rx,u+w"), 022);
  EXPECT_EQ(ParseUmask(""), 022);
}

TEST(Umask, OtherTextIsRefused) {
  for (const char* text : {"088", "1022", "-22", "u=rwz", "private"})
    EXPECT_THROW(ParseUmask(text), Error) << text;
}

}  // namespace
}  // namespace forage::remote
