#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "warehouse/table_scan.h"

// Hive names a bucket's first file 000003_0, and later ones 000003_0_copy_1 and so on.
namespace forage {

// Nothing unless the file lies directly in the folder, and is named for one of `count` buckets.
std::optional<int> BucketOfFile(const Path& folder, const Path& file, int count);
bool AreNamedForBuckets(const Path& folder, const std::vector<FileInfo>& files, int count);

// Names new files. None gets the name of an old one, which a reader may still have listed.
class BucketFileNames {
 public:
  BucketFileNames(Path folder, const std::vector<FileInfo>& listing);

  Path Next(int bucket, std::string_view suffix);

 private:
  Path folder_;
  std::map<int, std::int64_t> next_copies_;
};

// Takes out of one location's files those that surely hold no row of the read's sample.
// `partition` is null if the table has no partition columns.
void SkipUnsampledBuckets(const TableRead& read, const Partition* partition,
                          std::vector<FileInfo>& files);

}  // namespace forage
