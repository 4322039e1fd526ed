#include "warehouse/buckets/bucket_declaration.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "hiveql/statements/parse_buckets.h"
#include "warehouse/buckets/bucket_files.h"
#include "warehouse/buckets/bucket_keys.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

constexpr std::size_t kBucketCheckThreadsMax = 4;

bool HoldsOnlyBucket(TableScan& file, const BucketKeys& keys, int bucket) {
  std::vector<int> buckets;
  ByteBuffer key;
  ByteBuffer last_key;
  for (std::size_t split = 0; split < file.SplitCount(); ++split) {
    const std::unique_ptr<BatchReader> reader = file.OpenSplit(split);
    while (const Batch batch = reader->Next()) {
      ThrowIfCancelled();
      const std::vector<ColumnView> columns = ViewColumns(file.schema(), *batch);
      buckets.resize(batch->num_rows());
      keys.FindBuckets(columns, 0, buckets);
      for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
        key.Truncate(0);
        keys.AppendSortKey(columns, row, key);
        if (buckets[row] != bucket || key.view() < last_key.view()) return false;
        std::swap(key, last_key);
      }
    }
  }
  return true;
}

// With the new names of columns that have kept their places. Nothing if a column is gone.
std::optional<Bucketing> WithNewColumnNames(std::optional<Bucketing> bucketing,
                                            const Schema& before, const Schema& after) {
  if (!bucketing) return std::nullopt;
  const auto follow = [&](std::string& name) {
    const std::size_t place = FindColumn(before, name).value_or(after.size());
    if (place < after.size() && !FindColumn(after, name) && !FindColumn(before, after[place].name))
      name = ToLower(after[place].name);
  };
  std::ranges::for_each(bucketing->columns, follow);
  std::ranges::for_each(bucketing->sorted_by, follow, &Bucketing::SortColumn::name);
  return HasKeyColumns(after, *bucketing) ? bucketing : std::nullopt;
}

bool ChangeKeepsBuckets(const Table& before, const Table& after, const StorageFormat& format,
                        const Bucketing& bucketing) {
  return HashVersionOf(before) == HashVersionOf(after) &&
         KeepsBucketKeys(before.columns, after.columns, format, bucketing);
}

}  // namespace

void CheckBucketing(const Table& table, const Bucketing& wanted) {
  for (const std::string& name : KeyColumnsOf(wanted)) {
    if (FindColumn(table.columns, name)) continue;
    if (FindColumn(table.partition_columns, name)) {
      throw Error({.cause = Quoted(name) + " is a partition column, so all rows of a bucket's "
                                           "folder have one value in it",
                   .fix = "leave it out of CLUSTERED BY and SORTED BY"});
    }
    throw Error({.cause = "there is no column " + Quoted(name) + " to cluster or sort by",
                 .fix = NearNameHint(name, ColumnNames(table.columns))});
  }
  if (wanted.count > kBucketCountMax) {
    throw Error({.cause = "a table has at most " + Counted(kBucketCountMax, "bucket"),
                 .fix = "give it fewer with ALTER TABLE ... INTO n BUCKETS"});
  }
  const auto version = FindProperty(table.properties, kBucketingVersionProperty).value_or("1");
  if (version == "1" || version == "2") return;
  throw Error({.cause = fmt::format("{} is {}", kBucketingVersionProperty, Quoted(version)),
               .fix = "write 1 for Hive 2's hash, or 2 for that of Hive 3 and later"});
}

std::string SuspendBucketing(Table& table, std::string_view reason) {
  table.properties[std::string(kBucketingProperty)] = BucketingText(table.bucketing.value());
  table.bucketing.reset();
  return fmt::format(
      "{} is not bucketed until it is next overwritten, because {}; the property {} keeps its "
      "CLUSTERED BY",
      ShownName(table.name), reason, kBucketingProperty);
}

void ResumeBucketing(Table& table) {
  table.bucketing = hiveql::WantedBucketing(table);
  if (table.bucketing) table.properties.erase(std::string(kBucketingProperty));
}

std::string UnbucketedPartitionNote(const Table& table, const Partition& partition,
                                    std::string_view reason) {
  return fmt::format(
      "the partition {} of {} is not bucketed until it is next overwritten, because {}",
      PartitionName(table.partition_columns, partition.values), ShownName(table.name), reason);
}

bool FilesAreInBuckets(Warehouse& warehouse, const Table& table, const Partition& partition,
                       const std::vector<FileInfo>& files) {
  const Bucketing& bucketing = partition.bucketing.value();
  if (!HasKeyColumns(table.columns, bucketing) ||
      !AreNamedForBuckets(partition.location, files, bucketing.count)) {
    return false;
  }
  if (files.empty()) return true;
  const std::vector<std::string> names = KeyColumnsOf(bucketing);
  Schema columns;
  for (const Column& column : table.columns) {
    if (std::ranges::count(names, ToLower(column.name)) > 0) columns.push_back(column);
  }
  const BucketKeys keys(warehouse, table, bucketing, columns);
  std::atomic<bool> fits = true;
  try {
    ParallelFor(files.size(), std::min(CoreCount(), kBucketCheckThreadsMax), [&](std::size_t i) {
      if (!fits) return;
      Partition one = partition;
      one.location = files[i].path;
      TableScan file(warehouse.files(), PartitionRead(warehouse, table, one, ColumnNames(columns)));
      const int bucket = *BucketOfFile(partition.location, one.location, bucketing.count);
      if (!HoldsOnlyBucket(file, keys, bucket)) fits = false;
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    return false;  // A query will report the file.
  }
  return fits;
}

void CheckAdoptedBuckets(const StoreContext& context, Table& table) {
  if (!table.bucketing || !table.partition_columns.empty()) return;
  Partition whole = PartitionsOrWhole(context.warehouse, table).front();
  CheckAdoptedBuckets(context.warehouse, table, whole);
  if (!whole.bucketing) context.warn(SuspendBucketing(table, "its files are not in those buckets"));
}

void CheckAdoptedBuckets(Warehouse& warehouse, const Table& table, Partition& partition) {
  if (partition.bucketing &&
      !FilesAreInBuckets(warehouse, table, partition,
                         warehouse.files().ListDataFiles(partition.location))) {
    partition.bucketing.reset();
  }
}

void FitBucketsToChange(const StoreContext& context, Transaction& transaction, const Table& before,
                        Table& after) {
  if (!IsNativeTable(after) ||
      (before.columns == after.columns && HashVersionOf(before) == HashVersionOf(after))) {
    return;
  }
  const std::optional<Bucketing> wanted = hiveql::WantedBucketing(before);
  const std::optional<Bucketing> renamed =
      WithNewColumnNames(wanted, before.columns, after.columns);
  if (wanted && !renamed) {
    after.bucketing.reset();
    after.properties.erase(std::string(kBucketingProperty));
    context.warn(ShownName(after.name) + " has lost a column of its CLUSTERED BY, and that clause");
  } else if (!before.bucketing) {
    if (renamed != wanted)
      after.properties[std::string(kBucketingProperty)] = BucketingText(*renamed);
  } else {
    after.bucketing = renamed;
    if (after.partition_columns.empty() &&
        !ChangeKeepsBuckets(before, after, after.format, *renamed) &&
        !context.warehouse.files().ListDataFiles(after.location).empty()) {
      context.warn(SuspendBucketing(after, "the change may give its rows other buckets"));
    }
  }
  if (after.partition_columns.empty()) return;
  std::int64_t unbucketed = 0;
  for (Partition& partition : context.warehouse.catalog().ListPartitions(after.name)) {
    const std::optional<Bucketing> held = partition.bucketing;
    FitBucketsToChange(before, after, partition);
    if (partition.bucketing == held) continue;
    unbucketed += partition.bucketing ? 0 : 1;
    if (before.properties != after.properties) partition.statistics.reset();
    transaction.Change(PutPartition{after.name, std::move(partition)});
  }
  if (unbucketed == 0 || !renamed) return;
  context.warn(fmt::format("the change leaves {} of {} unbucketed until overwritten",
                           Counted(unbucketed, "partition"), ShownName(after.name)));
}

void FitBucketsToChange(const Table& before, const Table& after, Partition& partition) {
  partition.bucketing = WithNewColumnNames(partition.bucketing, before.columns, after.columns);
  if (partition.bucketing &&
      !ChangeKeepsBuckets(before, after, partition.format, *partition.bucketing)) {
    partition.bucketing.reset();
  }
}

}  // namespace forage
