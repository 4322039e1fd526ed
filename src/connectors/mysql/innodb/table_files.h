#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "connectors/mysql/innodb/data_file.h"
#include "connectors/mysql/innodb/table_definition.h"

// Finds a table's files, and checks that they belong together.
namespace forage::innodb {

// Sorted. Empty if the folder is missing.
std::vector<std::filesystem::path> ListFolder(const std::filesystem::path& folder);

// The "t" of t.ibd, and of a partition's t#p#p0.ibd. Empty for any other file.
std::string TableOfFile(const std::filesystem::path& file);
inline bool IsPartitionFile(const std::filesystem::path& file) {
  return file.stem() != TableOfFile(file);
}

struct TableFiles {
  TableDefinition definition;
  std::vector<DataFile> files;  // One for each of the definition's parts.
  std::vector<std::string> notes;
};

// Throws unless these are all the files of one table, and no others.
TableFiles MatchFiles(const std::vector<std::filesystem::path>& paths);

// `location` is a table's file, or one partition's. For all partitions it is TABLE.ibd, which does
// not exist then, or a pattern.
TableFiles FindFiles(const std::string& location);

}  // namespace forage::innodb
