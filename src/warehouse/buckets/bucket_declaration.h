#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "catalog/bucketing.h"
#include "warehouse/table_store.h"

// Hive and other engines join and sample by a table's or a partition's Bucketing, and never check
// it. These keep it true, by taking it away where the files would belie it.
namespace forage {

// Throws unless a table with the wanted buckets has their columns, and a known kind of hash.
void CheckBucketing(const Table& table, const Bucketing& wanted);

// Moves the table's bucketing into kBucketingProperty, and returns what to tell the user.
std::string SuspendBucketing(Table& table, std::string_view reason);
// The reverse, for a table whose files will all be in buckets.
void ResumeBucketing(Table& table);
// What to tell the user of a partition that has lost its bucketing.
std::string UnbucketedPartitionNote(const Table& table, const Partition& partition,
                                    std::string_view reason);

// Whether the files, read as the partition's, are named for its buckets and hold only their own
// rows, in order. It reads their key columns.
bool FilesAreInBuckets(Warehouse& warehouse, const Table& table, const Partition& partition,
                       const std::vector<FileInfo>& files);

// These are for files that forage has not written, and check those in the table's or the
// partition's folder.
void CheckAdoptedBuckets(const StoreContext& context, Table& table);
void CheckAdoptedBuckets(Warehouse& warehouse, const Table& table, Partition& partition);

// For a change of a table's columns or properties. It follows a column's new name, and plans the
// changes of the table's partitions.
void FitBucketsToChange(const StoreContext& context, Transaction& transaction, const Table& before,
                        Table& after);
// The same for one partition.
void FitBucketsToChange(const Table& before, const Table& after, Partition& partition);

}  // namespace forage
