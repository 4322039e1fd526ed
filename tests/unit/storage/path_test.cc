#include "storage/path.h"

#include <gtest/gtest.h>

#include "support/errors.h"

namespace forage {

TEST(Path, CannotClimbOutOfItsRoot) {
  EXPECT_EQ(Path::Parse("/a/../../..//etc/./x/").ToString(), "/etc/x");
  EXPECT_EQ((Path::Parse("/a") / "../../b").ToString(), "/b");
}

TEST(Path, OnlyTheFileSchemeNamesTheMachine) {
  EXPECT_FALSE(Path::Parse("/tmp/x").on_machine());
  EXPECT_EQ(Path::Parse("file:///tmp/x"), Path::OnMachine("/tmp/x"));
  EXPECT_EQ(Path::Parse("x").ToString(), "/user/" + CurrentUserName() + "/x");
  EXPECT_THAT([] { Path::Parse("s3://bucket/x"); }, FailsWith("s3://"));
}

TEST(Path, ContainsWholeNamesOnly) {
  EXPECT_TRUE(Path::Parse("/a").Contains(Path::Parse("/a/b")));
  EXPECT_FALSE(Path::Parse("/a").Contains(Path::Parse("/ab")));
  EXPECT_FALSE(Path::Parse("/a").Contains(Path::Parse("file:/a")));
}

}  // namespace forage
