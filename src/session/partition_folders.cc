#include "session/partition_folders.h"

#include <fmt/format.h>

#include <algorithm>

#include "session/partition_spec.h"

namespace forage {

void CheckSparesOtherPartitions(const SessionState& session, const Table& table,
                                const std::vector<Partition>& chosen) {
  std::set<Path> folders;
  std::set<PartitionValues> values;
  for (const Partition& partition : chosen) {
    folders.insert(partition.location);
    values.insert(partition.values);
  }
  for (const Partition& other :
       session.catalog.PartitionsWithin(table, {folders.begin(), folders.end()})) {
    if (values.contains(other.values)) continue;
    for (Path folder = other.location; !folder.IsRoot(); folder = folder.Parent()) {
      if (!folders.contains(folder)) continue;
      throw Error({.cause = fmt::format("deleting what is in {} would wipe the partition {} too",
                                        folder.ToString(),
                                        PartitionName(table.partition_columns, other.values)),
                   .fix = "give each partition a folder of its own with SET LOCATION"});
    }
  }
}

std::set<Path> WithEmptiedParents(FileSystem& files, const Table& table, std::set<Path> folders) {
  for (std::size_t level = 1; level < table.partition_columns.size(); ++level) {
    std::set<Path> parents;
    for (const Path& folder : folders) parents.insert(folder.Parent());
    for (const Path& parent : parents) {
      if (parent == table.location || !table.location.Contains(parent)) continue;
      const std::vector<FileInfo> entries = files.List(parent);
      if (!std::ranges::all_of(
              entries, [&](const FileInfo& entry) { return folders.contains(entry.path); })) {
        continue;
      }
      for (const FileInfo& entry : entries) folders.erase(entry.path);
      folders.insert(parent);
    }
  }
  return folders;
}

}  // namespace forage
