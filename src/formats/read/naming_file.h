#pragma once

#include <fmt/format.h>

#include <string>

#include "base/cancellation.h"
#include "formats/storage_format.h"

namespace forage {

// Runs `action`, and turns what it throws into an Error that names the file. Parquet's and ORC's
// libraries report a damaged file by exceptions of many kinds.
template <typename Action>
auto NamingFile(const std::string& name, FileFormat format, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    error.ThrowAt(name);
  } catch (const std::exception& error) {
    throw Error({.place = name,
                 .cause = fmt::format("cannot be read as {}: {}", FormatName(format), error.what()),
                 .fix = "check that the file is whole and in that format"});
  }
}

}  // namespace forage
