#include "warehouse/folder_guard.h"

#include <cstdlib>

#include "base/error.h"
#include "commit/footprint.h"
#include "warehouse/iceberg_folders.h"

namespace forage {
namespace {

std::string FolderOfTable(const TableName& name) { return "the folder of " + ShownName(name); }

// An external table on a table's folder, or on a partition's, is a window onto that table's files.
bool IsWindowOnto(const Path& folder, const Path& inner) {
  const std::string below = inner.absolute().substr(folder.absolute().size());
  return below.empty() || below.find('=') < below.find('/', 1);
}

void RefuseWipe(const Path& folder, const std::optional<std::string>& obstacle, std::string fix) {
  if (!obstacle) return;
  throw Error({.cause = "deleting what is in " + folder.ToString() + " would wipe " + *obstacle,
               .fix = std::move(fix)});
}

}  // namespace

Path TemporaryTablesFolder(const Warehouse& warehouse) {
  return warehouse.store().control_folder / "temporary";
}

FolderGuard::FolderGuard(Warehouse& warehouse, const std::set<TableName>& subjects)
    : files_(warehouse.files()),
      subjects_(subjects),
      tables_(warehouse.store()),
      control_folder_(tables_.Resolve(warehouse.store().control_folder)),
      temporary_folder_(tables_.Resolve(TemporaryTablesFolder(warehouse))) {
  const auto mark = [&](const Path& path, std::string description) {
    landmarks_.push_back({tables_.Resolve(path), std::move(description)});
  };
  mark(Path(), "the whole file system");
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/') {
    mark(Path::OnMachine(home), "your home folder");
  }
  mark(Path::OnMachine(warehouse.settings().home.string()), "forage's home");
  mark(Path::Parse(warehouse.settings().warehouse), "the warehouse");
  mark(Path::Parse("."), "your home folder on forage's file system");
  for (const std::string folder : {"/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/mnt", "/opt",
                                   "/root", "/sbin", "/srv", "/tmp", "/usr/local", "/var/lib"}) {
    mark(Path::OnMachine(folder), "this machine's " + folder);
  }
  Catalog& catalog = warehouse.catalog();
  for (const std::string& database : catalog.ListDatabases()) {
    if (const auto found = catalog.FindDatabase(database)) {
      mark(found->location, "the folder of the database " + database);
    }
  }
}

Path FolderGuard::Real(const Path& path) const { return RealPath(files_, path); }

std::vector<LocatedTable> FolderGuard::OtherTables(const Path& real) const {
  std::vector<LocatedTable> tables = tables_.Overlapping(real);
  std::erase_if(tables, [&](const LocatedTable& table) { return subjects_.contains(table.name); });
  return tables;
}

std::optional<std::string> FolderGuard::LandmarkIn(const Path& real) const {
  for (const Landmark& landmark : landmarks_) {
    if (real.Contains(landmark.path) && files_.Exists(landmark.path)) return landmark.description;
  }
  if (control_folder_.Contains(real) &&
      (real == temporary_folder_ || !temporary_folder_.Contains(real))) {
    return "forage's journal and locks";
  }
  return std::nullopt;
}

std::optional<std::string> FolderGuard::ObstacleToEmptying(const Path& real,
                                                           bool spares_managed) const {
  if (auto landmark = LandmarkIn(real)) return landmark;
  for (const LocatedTable& other : OtherTables(real)) {
    if (real.Contains(other.path) &&
        (other.path != real || other.is_partitioned || (spares_managed && other.is_managed))) {
      return FolderOfTable(other.name);
    }
  }
  return std::nullopt;
}

void FolderGuard::CheckMayEmpty(const Path& folder) const {
  // A Hive table may have been put on part of one.
  if (!TablesHolding(folder).empty())
    CheckOutsideIcebergTables(files_, folder, "write to that table itself, or to another folder");
  RefuseWipe(folder, ObstacleToEmptying(Real(folder), false),
             "give the table a folder of its own with ALTER TABLE ... SET LOCATION");
}

void FolderGuard::CheckMayReplaceDirectory(const Path& folder) const {
  CheckOutsideIcebergTables(files_, folder, "write to the table itself, or to another folder");
  const Path real = Real(folder);
  std::optional<std::string> obstacle = ObstacleToEmptying(real, true);
  if (!obstacle && real.Contains(Real(Path::OnMachine(".")))) obstacle = "the working directory";
  RefuseWipe(folder, obstacle, "write to a folder that holds nothing else");
}

std::optional<std::string> FolderGuard::ObstacleToDropping(const Table& table,
                                                           const Path& folder) const {
  const Path real = Real(folder);
  if (auto landmark = LandmarkIn(real)) return landmark;
  const bool is_own =
      table.location.Contains(folder) && !table.properties.contains(kSharedFolderProperty);
  for (const LocatedTable& other : OtherTables(real)) {
    if (real.Contains(other.path) ? !is_own || other.is_managed || !IsWindowOnto(real, other.path)
                                  : !is_own && other.path.Contains(real)) {
      return "files of " + ShownName(other.name);
    }
  }
  return std::nullopt;
}

void FolderGuard::CheckMayDrop(const Table& table, const Path& folder) const {
  RefuseWipe(folder, ObstacleToDropping(table, folder),
             "to keep the files, first run ALTER TABLE " + ShownName(table.name) +
                 " SET TBLPROPERTIES ('EXTERNAL'='TRUE')");
}

std::vector<Resource> FolderGuard::TablesHolding(const Path& path) const {
  const Path real = Real(path);
  std::vector<Resource> resources;
  for (const LocatedTable& other : OtherTables(real)) {
    if (other.path.Contains(real)) resources.push_back(TableResource(other.name));
  }
  return resources;
}

bool FolderGuard::OverlapsAnotherTable(const Path& folder) const {
  return !OtherTables(Real(folder)).empty();
}

}  // namespace forage
