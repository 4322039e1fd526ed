#include "warehouse/partition_folder.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "catalog/table.h"

namespace forage {

std::string PartitionFolderName(const Column& column, const std::string& value) {
  std::string name = PartitionName({column}, {value});
  if (name.size() <= kFolderNameMaxBytes && IsValidUtf8(name)) return name;
  throw Error({.place = "column " + column.name,
               .cause = fmt::format("the partition value {} cannot name a folder, which takes up "
                                    "to {} bytes of UTF-8",
                                    Quoted(value), kFolderNameMaxBytes),
               .fix = "partition by something shorter"});
}

}  // namespace forage
