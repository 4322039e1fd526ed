#include "connectors/interface/increment.h"

namespace forage {

const OptionGroup& IncrementOptions() {
  static const OptionGroup kGroup = {
      kIncrementTitle,
      {OptionSpec::Text("incremental", "COLUMN",
                        "Take only the rows that are new, by an integer or a time that grows"),
       OptionSpec::Text("lookback", "SPAN",
                        "Look again this far below the bookmark (10000, 2h, or 1d for a date)")
           .Needs("incremental"),
       OptionSpec::Switch(
           "merge", "Replace a changed row by the source's own key (the default for a new table)")
           .Needs("incremental"),
       OptionSpec::Switch("deletes", "Also remove the rows whose key is gone from the source")
           .Needs("incremental"),
       OptionSpec::Switch("keep-versions", "Add a changed row beside its old versions")
           .Needs("incremental")
           .Excludes({"merge", "deletes", "key"})}};
  return kGroup;
}

std::optional<Increment> IncrementOf(const Options& options) {
  if (!options.Has("incremental")) return std::nullopt;
  Increment increment;
  increment.column = options.Text("incremental");
  increment.lookback = options.Text("lookback");
  increment.deletes = options.Has("deletes");
  if (!options.Has("keep-versions")) increment.changed_rows.reset();
  if (options.Has("merge")) increment.changed_rows = ChangedRows::kMerge;
  return increment;
}

}  // namespace forage
