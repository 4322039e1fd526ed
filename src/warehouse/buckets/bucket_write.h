#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "warehouse/buckets/bucket_sorter.h"
#include "warehouse/publish_plan.h"

namespace forage {

// A TableSink's work for a table that is CLUSTERED BY columns.
class BucketWrite {
 public:
  // Null if the write's rows go into no buckets. This and Finish() may change the write's table,
  // whose bucketing must stay true, and then add a note for the user.
  static std::unique_ptr<BucketWrite> Start(Warehouse& warehouse, TableWrite& write,
                                            StagingContext& context,
                                            std::vector<std::string>& notes);
  BucketWrite(Warehouse& warehouse, TableWrite& write, StagingContext& context);

  RowRouter::TakeRows NewIntake() { return sorter_.NewIntake(); }

  // Writes the files, and enters them in `staged`, which has the folder of each partition that got
  // rows. A partition that has only lost rows may get an entry too, with a folder from
  // `make_folder`.
  using MakeFolder = std::function<Path(const std::vector<std::string>& values)>;
  void Finish(StagedTable& staged, const Path& scratch_folder, const MakeFolder& make_folder,
              std::vector<std::string>& notes);

 private:
  void WriteRows(StagedTable& staged, const Path& scratch_folder);
  void NoteLostBuckets(const std::vector<std::vector<std::string>>& partitions,
                       std::vector<std::string>& notes);

  Warehouse& warehouse_;
  TableWrite& write_;
  StagingContext& context_;
  BucketSorter sorter_;
};

}  // namespace forage
