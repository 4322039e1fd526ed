#include "session/load_buckets.h"

#include <algorithm>
#include <set>
#include <utility>

#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/buckets/bucket_files.h"
#include "warehouse/buckets/rebucket.h"

namespace forage {
namespace {

// Each bucket must have a file, as Hive 2 finds one by its place in the listing.
bool AreWholeBuckets(const SessionState& session, const Table& table, const Partition& folder,
                     const std::vector<FileInfo>& files) {
  std::set<std::optional<int>> buckets;
  for (const FileInfo& file : files)
    buckets.insert(BucketOfFile(folder.location, file.path, folder.bucketing->count));
  return std::ssize(buckets) == folder.bucketing->count &&
         FilesAreInBuckets(session.warehouse, table, folder, files);
}

}  // namespace

bool LoadIntoBuckets(const SessionState& session, Transaction& transaction,
                     const hiveql::LoadData& load, const std::vector<FileInfo>& sources,
                     Table& table, Partition& target) {
  const std::optional<Bucketing> held = std::exchange(target.bucketing, std::nullopt);
  if (!table.bucketing && !table.properties.contains(kBucketingProperty)) return false;
  const std::vector<FileInfo> kept =
      load.overwrites ? std::vector<FileInfo>() : session.files.ListDataFiles(target.location);
  if (kept.empty() && target.values.empty()) ResumeBucketing(table);
  if (!table.bucketing || !HasKeyColumns(table.columns, *table.bucketing)) return false;

  std::string obstacle = "its older files are not in the table's buckets";
  if (kept.empty() || (Satisfies(held, *table.bucketing) &&
                       AreNamedForBuckets(target.location, kept, table.bucketing->count))) {
    Partition loaded = target;
    loaded.location = sources.front().path.Parent();
    loaded.bucketing = table.bucketing;
    if (AreWholeBuckets(session, table, loaded, sources)) {
      target.bucketing = table.bucketing;
      return false;
    }
    const auto is_there = [&](const FileInfo& file) { return target.location.Contains(file.path); };
    if (std::ranges::any_of(sources, is_there) || target.format != table.format) {
      obstacle = "the loaded files are not in the table's buckets";
    } else {
      obstacle = RewriteInBuckets(session.warehouse, transaction, table, loaded, sources,
                                  load.overwrites ? Replace::kWrittenPartitions : Replace::kNothing)
                     .obstacle;
    }
  }
  if (!obstacle.empty()) {
    session.output.Warn(target.values.empty() ? SuspendBucketing(table, obstacle)
                                              : UnbucketedPartitionNote(table, target, obstacle));
    return false;
  }
  for (const FileInfo& source : sources) {
    if (!load.source.is_local) transaction.Remove(source.path);
  }
  return true;
}

}  // namespace forage
