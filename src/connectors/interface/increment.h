#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"

namespace forage {

// What becomes of a row that changes at the source, and so comes again.
enum class ChangedRows {
  kKeepVersions,  // It is added beside its old version.
  kMerge,         // It replaces that.
  kUndecided,     // The table has not chosen one of those.
};

// How an import takes only what is new.
struct Increment {
  std::string column;    // An integer, a date or a time that grows.
  std::string lookback;  // Such as "1000" or "2h". Empty for the default.
  bool deletes = false;  // Also removes the rows whose keys are gone from the source.
  // Nothing for the table's own choice.
  std::optional<ChangedRows> changed_rows = ChangedRows::kKeepVersions;
  // Where no key can show that a row has come again, the import stops if rows have left the source.
  bool stops_if_rows_left = false;
  // A saved job keeps a bookmark of its own, in place of the table's.
  std::string job;
  // For a job with no bookmark yet: rows up to this value, in the session's zone, were taken by
  // other means.
  std::optional<std::string> start;
  bool restarts = false;  // Sets the present bookmark aside.
};

inline constexpr const char* kIncrementTitle = "KEEPING IN STEP WITH A DATABASE";

// --incremental and its kin, for a connector that can follow a column.
const OptionGroup& IncrementOptions();
std::optional<Increment> IncrementOf(const Options& options);

}  // namespace forage
