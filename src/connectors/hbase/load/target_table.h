#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/hbase/client.h"
#include "connectors/hbase/load/hbase_load.h"
#include "connectors/hbase/load/hfile_folder.h"

namespace forage::hbase {

// Not every server can read Snappy.
inline constexpr Compression kUsualHFileCompression = Compression::kNone;

// The HBase table of a load, which may have yet to be created.
class HBaseTargetTable {
 public:
  // Throws if the table or one of the families is missing, and may not be added.
  HBaseTargetTable(const Settings& settings, HBaseTarget target, std::vector<std::string> families);

  bool exists() const { return found_.has_value(); }
  const std::string& url() const { return url_; }

  // Of a table that exists.
  std::vector<std::string> SplitKeys();
  // For each family: as the table has it, unless the target names a codec.
  std::vector<HFileOptions> FileOptions(std::vector<std::string>& notes) const;
  Path NewStagingFolder(FileSystem& files);

  // Creates what is missing, and hands the finished folder over.
  void Adopt(FileSystem& files, const HFileFolder& folder, HBaseSummary& summary);

 private:
  const Family* FindFamily(const std::string& name) const;
  Family NewFamily(const std::string& name) const;
  void CheckFamilies() const;

  HBaseTarget target_;
  std::vector<std::string> families_;
  TableName name_;
  Client client_;
  std::string url_;
  std::optional<TableDescription> found_;
};

}  // namespace forage::hbase
