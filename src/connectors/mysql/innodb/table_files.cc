#include "connectors/mysql/innodb/table_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "storage/glob.h"
#include "storage/local_file_system.h"

namespace forage::innodb {
namespace {

using FilePath = std::filesystem::path;

struct FoundFiles {
  std::multimap<std::uint32_t, DataFile> by_space;
  std::optional<TableDefinition> definition;
};

FoundFiles Inspect(const std::vector<FilePath>& paths) {
  FoundFiles found;
  for (const FilePath& path : paths) {
    const DataFile file(path);
    file.Use([&](const Tablespace& space) {
      found.by_space.emplace(space.id(), file);
      for (const std::string& document : ReadTableDocuments(space)) {
        TableDefinition definition = ParseTableDefinition(document);
        // A file keeps a definition that is out of date when another becomes the first.
        if (definition.parts[0].index.space_id != space.id()) continue;
        if (found.definition) {
          throw Error({.cause = "it is not of the same table as the other files",
                       .fix = "import one table at a time, from one copy; or first rebuild it with "
                              "ALTER TABLE ... FORCE"});
        }
        found.definition = std::move(definition);
      }
    });
  }
  if (!found.definition) {
    throw Error({paths.at(0).string(), "the table's definition is not in this file or beside it",
                 "for a partitioned table, copy the first partition's file too"});
  }
  return found;
}

[[noreturn]] void FailStray(const DataFile& file, const TableDefinition& table) {
  throw Error({file.path().string(), "it is no part of the table " + Quoted(table.name),
               "import one table at a time, and keep files of other copies out of the folder"});
}

std::vector<FilePath> PartitionFiles(const FilePath& beside) {
  std::vector<FilePath> files = ListFolder(std::filesystem::absolute(beside).parent_path());
  const std::string table = TableOfFile(beside);
  std::erase_if(files, [&](const FilePath& file) {
    return TableOfFile(file) != table || !IsPartitionFile(file);
  });
  return files;
}

TableFiles OnePartition(const FilePath& path) {
  FoundFiles found = Inspect(PartitionFiles(path));
  TableFiles table{std::move(*found.definition), {DataFile(path)}};
  const std::uint32_t id = table.files[0].Use([](const Tablespace& space) { return space.id(); });
  std::vector<PartDefinition>& parts = table.definition.parts;
  const std::size_t others =
      std::erase_if(parts, [&](const PartDefinition& part) { return part.index.space_id != id; });
  if (parts.size() != 1) FailStray(table.files[0], table.definition);
  if (others > 0) {
    table.notes.push_back(fmt::format("Read only the partition {}. For all {}, name {}.ibd.",
                                      Printable(parts[0].name), others + 1, TableOfFile(path)));
  }
  return table;
}

}  // namespace

std::vector<FilePath> ListFolder(const FilePath& folder) {
  std::error_code error;
  std::vector<FilePath> paths(std::filesystem::directory_iterator(folder, error), {});
  if (error && error != std::errc::no_such_file_or_directory)
    throw SystemError(folder.string(), "cannot list", error.value());
  std::ranges::sort(paths);
  return paths;
}

std::string TableOfFile(const FilePath& file) {
  if (!EqualsIgnoreCase(file.extension().string(), ".ibd")) return "";
  const std::string stem = file.stem().string();
  return stem.substr(0, ToLower(stem).find("#p#"));
}

TableFiles MatchFiles(const std::vector<FilePath>& paths) {
  FoundFiles found = Inspect(paths);
  TableFiles table{std::move(*found.definition)};
  for (const PartDefinition& part : table.definition.parts) {
    const auto file = found.by_space.extract(part.index.space_id);
    if (!file) {
      throw Error({paths[0].parent_path().string(),
                   fmt::format("the file of {}'s partition {} is missing",
                               Quoted(table.definition.name), Quoted(part.name)),
                   "copy all the table's files, or name the file of one partition"});
    }
    table.files.push_back(file.mapped());
  }
  if (!found.by_space.empty()) FailStray(found.by_space.begin()->second, table.definition);
  return table;
}

TableFiles FindFiles(const std::string& location) {
  const FilePath path = location;
  if (StampOf(path)) return IsPartitionFile(path) ? OnePartition(path) : MatchFiles({path});
  std::vector<FilePath> paths;
  if (!IsPartitionFile(path)) paths = PartitionFiles(path);
  if (paths.empty()) {
    LocalFileSystem machine("/");
    for (const FileInfo& match : Glob(machine, Path::OnMachine(location)))
      paths.emplace_back(match.path.absolute());
  }
  if (paths.empty()) throw Error({location, "there is no such file", "check the path"});
  return MatchFiles(paths);
}

}  // namespace forage::innodb
