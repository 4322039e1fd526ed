#include "warehouse/table_bookmark.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace forage {
namespace {

Path TableStateFile(std::string_view kind, const Store& store, const TableName& name) {
  return BookmarksFolder(store) / fmt::format("{}-{:016x}", kind, StableHash(name.ToString()));
}

Path EditedNote(const Store& store, const TableName& name) {
  return TableStateFile("edited", store, name);
}

Path EmptiedNote(const Store& store, const TableName& name) {
  return TableStateFile("emptied", store, name);
}

void StageNote(FileSystem& files, Transaction& transaction, const Path& note) {
  if (transaction.WillExist(note)) return;
  StageMark(files, transaction, note, [&](const Path& staged) { files.Append(staged, "\n"); });
}

}  // namespace

Path BookmarksFolder(const Store& store) { return store.control_folder / "bookmarks"; }

Path BookmarkFile(const Store& store, const TableName& name) {
  return TableStateFile("table", store, name);
}

Path OffsetsFile(const Store& store, const TableName& name) {
  return TableStateFile("offsets", store, name);
}

Path TakenFilesFile(const Store& store, const TableName& name) {
  return TableStateFile("files", store, name);
}

Path SyncedFile(const Store& store, const TableName& name) {
  return TableStateFile("synced", store, name);
}

void StageMark(FileSystem& files, Transaction& transaction, const Path& file,
               const std::function<void(const Path&)>& write) {
  files.MakeFolders(file.Parent());
  const Path staged = transaction.NewStagingFolder(file.Parent()) / "bookmark";
  write(staged);
  files.Sync(staged);
  files.Sync(staged.Parent());
  transaction.Remove(file);
  transaction.Move(staged, file);
}

void ClearOffsets(const Store& store, Transaction& transaction, const TableName& name) {
  transaction.Remove(OffsetsFile(store, name));
  transaction.Remove(TakenFilesFile(store, name));
  ForgetEmptied(store, transaction, name);
}

void ClearBookmark(const Store& store, Transaction& transaction, const TableName& name) {
  transaction.Remove(BookmarkFile(store, name));
  transaction.Remove(SyncedFile(store, name));
  ForgetEdit(store, transaction, name);
}

void NoteEdit(const Store& store, Transaction& transaction, const TableName& name) {
  transaction.Remove(SyncedFile(store, name));
  if (transaction.WillExist(BookmarkFile(store, name)))
    StageNote(store.files, transaction, EditedNote(store, name));
}

void NoteIfEmptied(Warehouse& warehouse, Transaction& transaction, const Table& table,
                   const std::set<std::vector<std::string>>& dropped) {
  const Store& store = warehouse.store();
  if (!transaction.WillExist(BookmarkFile(store, table.name)) &&
      !transaction.WillExist(OffsetsFile(store, table.name)) &&
      !transaction.WillExist(TakenFilesFile(store, table.name)))
    return;
  const auto keeps_rows = [&](const Partition& partition) {
    return !dropped.contains(partition.values) &&
           std::ranges::any_of(store.files.ListDataFiles(partition.location),
                               [&](const FileInfo& file) {
                                 return file.size_bytes > 0 && transaction.WillExist(file.path);
                               });
  };
  if (table.partition_columns.empty() ? keeps_rows({.location = table.location})
                                      : store.catalog.AnyPartition(table.name, keeps_rows)) {
    return;
  }
  StageNote(store.files, transaction, EmptiedNote(store, table.name));
}

bool WasEdited(const Store& store, const TableName& name) {
  return store.files.Exists(EditedNote(store, name));
}

bool WasEmptied(const Store& store, const TableName& name) {
  return store.files.Exists(EmptiedNote(store, name));
}

void ForgetEdit(const Store& store, Transaction& transaction, const TableName& name) {
  transaction.Remove(EditedNote(store, name));
}

void ForgetEmptied(const Store& store, Transaction& transaction, const TableName& name) {
  transaction.Remove(EmptiedNote(store, name));
}

void RenameBookmark(const Store& store, Transaction& transaction, const TableName& from,
                    const TableName& to) {
  for (const auto file_of :
       {BookmarkFile, OffsetsFile, TakenFilesFile, SyncedFile, EditedNote, EmptiedNote}) {
    if (!transaction.WillExist(file_of(store, from))) continue;
    transaction.Remove(file_of(store, to));  // Of a table that is gone, or was never made.
    transaction.Move(file_of(store, from), file_of(store, to));
  }
}

}  // namespace forage
