#pragma once

#include <fmt/format.h>

#include <random>
#include <string>
#include <string_view>

namespace forage {

// The start of the hidden name that a copy has until it is whole.
inline constexpr std::string_view kCopyingPrefix = "._COPYING_";

inline std::string NewCopyingName() {
  std::random_device random;
  return fmt::format("{}{:08x}{:08x}", kCopyingPrefix, random(), random());
}

}  // namespace forage
