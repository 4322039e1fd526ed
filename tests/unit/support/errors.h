#pragma once

#include <gmock/gmock.h>

#include <string>

#include "base/error.h"

namespace forage {

// EXPECT_THAT([&] { ... }, FailsWith("part of the message"));
inline auto FailsWith(const std::string& part) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(part));
}

}  // namespace forage
