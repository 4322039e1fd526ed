#include "warehouse/table_folders.h"

#include <algorithm>
#include <filesystem>

#include "catalog/folder_index.h"
#include "commit/footprint.h"
#include "storage/folder_links.h"

namespace forage {

Path TableFolders::Resolve(const Path& path) {
  if (!files_.IsOnMachine(path)) return path;
  Path plain = Path::OnMachine(files_.MachinePath(path));
  if (plain.IsRoot()) return plain;
  if (const auto known = resolved_.find(plain); known != resolved_.end()) return known->second;
  std::error_code missing;
  Path real = std::filesystem::is_symlink(plain.absolute(), missing)
                  ? RealPath(files_, plain)
                  : Resolve(plain.Parent()) / plain.Name();
  return resolved_[plain] = std::move(real);
}

void TableFolders::AddTable(const Table& table) {
  const Path real = Resolve(table.location);
  by_path_.emplace(real, LocatedTable{table.name, real, table.kind == TableKind::kManaged,
                                      !table.partition_columns.empty()});
}

void TableFolders::AddTables(const std::vector<TableName>& names) {
  for (const TableName& name : names) {
    if (!read_.insert(name).second) continue;
    if (const std::optional<Table> table = index_->FindWithFolder(name)) AddTable(*table);
  }
}

void TableFolders::Load() {
  std::vector<Parent> parents;
  if (index_ != nullptr) {
    // In this order, a table that another command indexes meanwhile is not missed.
    AddTables(index_->UnindexedTables());
    for (const Path& parent : index_->Parents()) parents.push_back({parent, Resolve(parent)});
    for (const Parent& parent : parents) AddLinkedTables(parent);
  } else {
    for (const std::string& database : catalog_.ListDatabases()) {
      for (const SurveyedTable& entry : catalog_.SurveyTables(database)) {
        if (entry.has_folder) AddTable(entry.table);
      }
    }
  }
  parents_ = std::move(parents);
}

// Someone may have replaced a table's folder with a link since the table was indexed, and only a
// listing of its parent shows that.
void TableFolders::AddLinkedTables(const Parent& parent) {
  if (!parent.real.on_machine()) return;
  const std::optional<std::vector<std::string>> links = LinksIn(parent.real.absolute());
  if (!links) return AddTables(index_->TablesIn(parent.path));
  for (const std::string& name : *links) AddTables(index_->TablesAt(parent.path / name));
}

std::vector<LocatedTable> TableFolders::Overlapping(const Path& real) {
  if (!parents_) Load();
  for (const Parent& parent : *parents_) {
    if (real.Contains(parent.real)) {
      AddTables(index_->TablesIn(parent.path));
    } else if (parent.real.Contains(real)) {
      Path child = real;
      while (child.Parent() != parent.real) child = child.Parent();
      AddTables(index_->TablesAt(parent.path / child.Name()));
    }
  }
  return KnownOverlapping(real);
}

std::vector<LocatedTable> TableFolders::KnownOverlapping(const Path& real) const {
  std::vector<LocatedTable> found;
  for (Path above = real; !above.IsRoot();) {
    above = above.Parent();
    const auto [first, last] = by_path_.equal_range(above);
    for (auto next = first; next != last; ++next) found.push_back(next->second);
  }
  const auto take_while = [&](auto next, const auto& is_wanted) {
    for (; next != by_path_.end() && is_wanted(next->first); ++next) found.push_back(next->second);
  };
  take_while(by_path_.lower_bound(real), [&](const Path& path) { return path == real; });
  // No name sorts before this one, and all that lie in the folder follow it.
  take_while(by_path_.lower_bound(real / "\x01"),
             [&](const Path& path) { return real.Contains(path); });
  std::ranges::sort(found, {}, &LocatedTable::name);
  return found;
}

}  // namespace forage
