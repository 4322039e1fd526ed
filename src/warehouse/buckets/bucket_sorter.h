#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "storage/sort/row_sorter.h"
#include "warehouse/buckets/bucket_keys.h"
#include "warehouse/row_router.h"

namespace forage {

// Sorts a write's encoded rows on disk by partition, bucket and sort key, and then writes one file
// after another. So its memory does not grow with the number of files.
class BucketSorter {
 public:
  static constexpr std::size_t kFilesMax = 1'000'000;

  struct WrittenFile {
    const StagedPartition* partition;
    int bucket;
    std::int64_t rows;
  };

  BucketSorter(StagingContext& context, BucketKeys keys, const Settings& settings);

  // For one thread's router.
  RowRouter::TakeRows NewIntake();

  // Writes a file into its partition's folder for each bucket that has rows. It does not sync them.
  // A partition's files come in order.
  std::vector<WrittenFile> Finish(const Path& scratch_folder);

 private:
  class Intake;

  // Files are numbered through all the partitions. Safe from any thread.
  std::uint32_t FirstFileOf(const StagedPartition* partition);
  std::vector<WrittenFile> WriteFiles(std::uint32_t first, std::uint32_t end, const Path& scratch);

  StagingContext& context_;
  const BucketKeys keys_;
  RowSorter sorter_;
  std::mutex mutex_;  // Guards the two below while rows arrive.
  std::vector<const StagedPartition*> partitions_;
  std::map<const StagedPartition*, std::uint32_t> first_files_;
};

}  // namespace forage
