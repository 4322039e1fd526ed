#include "warehouse/table_folders.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "catalog/folder_index.h"
#include "commit/footprint.h"
#include "storage/folder_entries.h"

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
// listing of its parent shows that. A bounded search leaves out large folders.
void TableFolders::FindLinks(LinkSearch search) {
  constexpr std::size_t kSearchedEntriesMax = 2000;
  constexpr off_t kSearchedFolderMaxBytes = 32 << 10;  // The size of about 1,000 entries.
  if (search <= link_search_) return;
  std::size_t entries = 0;
  for (const Parent& parent : *parents_) {
    if (!parent.real.on_machine()) continue;
    const std::string& folder = parent.real.absolute();
    struct stat status = {};
    if (search == LinkSearch::kBounded &&
        (entries > kSearchedEntriesMax ||
         (stat(folder.c_str(), &status) == 0 && status.st_size > kSearchedFolderMaxBytes))) {
      continue;
    }
    const int error = TryForEachEntry(folder, [&](const FolderEntry& entry) {
      ++entries;
      if (entry.kind == EntryKind::kLink) AddTables(index_->TablesAt(parent.path / entry.name));
    });
    if (error != 0) AddTables(index_->TablesIn(parent.path));
  }
  link_search_ = search;
}

std::vector<LocatedTable> TableFolders::Overlapping(const Path& real) {
  if (!parents_) Load();
  // A table that is moved by hand goes to another disk, and so out of forage's file system.
  if (real.on_machine())
    FindLinks(Resolve(Path()).Contains(real) ? LinkSearch::kBounded : LinkSearch::kThorough);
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
