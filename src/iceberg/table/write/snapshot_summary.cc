#include "iceberg/table/write/snapshot_summary.h"

#include "iceberg/format/known_properties.h"

namespace forage::iceberg {

void SnapshotSummary::Count(const DataFile& file, Counts& counts) {
  const bool is_data = file.content == Content::kData;
  counts["files-size"] += file.size_bytes;
  ++counts[is_data ? "data-files" : "delete-files"];
  counts[is_data                                     ? "records"
         : file.content == Content::kPositionDeletes ? "position-deletes"
                                                     : "equality-deletes"] += file.rows;
}

Properties SnapshotSummary::Finish(const Snapshot* parent, bool is_rewrite) {
  Properties summary = {{"engine-name", "forage"}, {"engine-version", FORAGE_VERSION}};
  for (const std::string name : {"data-files", "records", "delete-files", "position-deletes",
                                 "equality-deletes", "files-size"}) {
    const std::string gone = name == "data-files" || name == "records" ? "deleted-" : "removed-";
    if (added_[name] > 0) summary["added-" + name] = std::to_string(added_[name]);
    if (removed_[name] > 0) summary[gone + name] = std::to_string(removed_[name]);
    const std::optional<std::int64_t> before =
        parent == nullptr ? 0 : SummaryNumber(*parent, "total-" + name);
    if (before) summary["total-" + name] = std::to_string(*before + added_[name] - removed_[name]);
  }
  const bool removes_rows =
      added_["delete-files"] + removed_["data-files"] + removed_["delete-files"] > 0;
  summary["operation"] = is_rewrite                 ? "replace"
                         : !removes_rows            ? "append"
                         : added_["data-files"] > 0 ? "overwrite"
                                                    : "delete";
  return summary;
}

}  // namespace forage::iceberg
