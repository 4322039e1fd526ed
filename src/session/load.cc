#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/containers/container_tables.h"
#include "formats/format_table.h"
#include "formats/read/naming_file.h"
#include "session/load_buckets.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/whole_folders.h"
#include "storage/disks.h"
#include "storage/glob.h"
#include "storage/stored_checksums.h"
#include "warehouse/acid/acid_folders.h"
#include "warehouse/buckets/bucket_declaration.h"
#include "warehouse/iceberg_folders.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

std::vector<FileInfo> VisibleEntries(std::vector<FileInfo> entries) {
  std::erase_if(entries, [](const FileInfo& entry) { return IsHiddenName(entry.path.Name()); });
  return entries;
}

std::vector<FileInfo> FilesToLoad(FileSystem& files, const hiveql::PathText& source) {
  const Path pattern = ResolvePath(source);
  const std::optional<FileInfo> named = files.Stat(pattern);
  std::vector<FileInfo> matches =
      named ? std::vector{*named} : VisibleEntries(Glob(files, pattern));
  if (matches.size() == 1 && matches.front().is_folder) {
    matches = VisibleEntries(files.List(matches.front().path));
  }
  if (matches.empty()) {
    std::error_code ignored;
    const bool is_on_machine = !named && std::filesystem::exists(source.text, ignored);
    throw ErrorAt(source.position, "no files match " + Quoted(pattern.ToString()),
                  is_on_machine ? "for this machine's files, write LOAD DATA LOCAL INPATH" : "");
  }
  for (const FileInfo& match : matches) {
    if (match.is_folder) {
      throw ErrorAt(source.position, match.path.ToString() + " is a folder within what is loaded",
                    "name its files with a wildcard, or make an external table on it");
    }
    if (IsHiddenName(match.path.Name())) {
      throw ErrorAt(source.position, "tables skip files whose names start with _ or .",
                    "rename " + match.path.ToString());
    }
  }
  return matches;
}

// The name of the file's format, or "text" for anything that has no magic number.
std::string_view SniffedFormat(FileSystem& files, const FileInfo& file) {
  constexpr std::int64_t kMagicBytes = 4;
  if (file.size_bytes < 2 * kMagicBytes) return FormatName(FileFormat::kText);
  std::string head(kMagicBytes, '\0');
  std::string tail(kMagicBytes, '\0');
  const std::unique_ptr<InputFile> input = files.Open(file.path);
  input->ReadAt(0, head);
  input->ReadAt(file.size_bytes - kMagicBytes, tail);
  for (const FormatSpec* spec : AllFormats()) {
    if (spec->IsColumnar() && spec->columnar->has_magic(head, tail)) return spec->name;
    if (spec->blocks != nullptr && spec->blocks->has_magic(*input)) return spec->blocks->name;
  }
  return FormatName(FileFormat::kText);
}

void CheckFileSuitsFormat(FileSystem& files, const FileInfo& file, const StorageFormat& format) {
  const FormatSpec& spec = SpecOf(format.Kind());
  const BlockFormat* blocks = BlocksOf(format);
  const std::string_view name = blocks != nullptr ? blocks->name : spec.name;
  const bool is_lines = blocks == nullptr && !spec.IsColumnar();
  const std::string_view found = SniffedFormat(files, file);
  if (file.size_bytes == 0 || found == (is_lines ? FormatName(FileFormat::kText) : name)) return;
  throw Error(
      {.cause = fmt::format("{} is {}, but the table is {}", file.path.ToString(), found, name),
       .fix = "LOAD converts nothing: load a table of the file's format, then INSERT"});
}

// An RCFile does not name its SerDe, and installations of Hive differ in their default.
void CheckFileSuitsSerde(FileSystem& files, const FileInfo& file, const Table& table,
                         const Partition& target) {
  if (file.size_bytes == 0 || target.format.Kind() != FileFormat::kBinaryRcFile) return;
  const FileRead read = {std::make_shared<FileLayout>(FileLayout{
      target.format, EffectiveProperties(target.format, table.properties), target.columns, "UTC"})};
  const auto holds_text = [&] { return HoldsOnlyTextCells(*files.Open(file.path), read); };
  if (!NamingFile(file.path.ToString(), FileFormat::kBinaryRcFile, holds_text)) return;
  throw Error(
      {.cause = file.path.ToString() +
                " was written with ColumnarSerDe, but the table has LazyBinaryColumnarSerDe",
       .fix = fmt::format("give an empty table SET SERDE '{}', or set "
                          "hive.default.rcfile.serde to that before CREATE TABLE",
                          StorageFormat::Of(FileFormat::kTextRcFile).serde)});
}

// Takes the name, or Hive's name_copy_1.ext if that is taken.
std::string ClaimFileName(const std::string& name, std::set<std::string>& taken) {
  const std::size_t dot =
      std::min(name.rfind(name.ends_with(".lzo.index") ? ".lzo" : "."), name.size());
  std::string free = name;
  for (int copy = 1; !taken.insert(free).second; ++copy) {
    free = fmt::format("{}_copy_{}{}", name.substr(0, dot), copy, name.substr(dot));
  }
  return free;
}

void PlanFileLoads(const SessionState& session, Transaction& transaction,
                   const hiveql::LoadData& load, const std::vector<FileInfo>& sources,
                   const Table& table, const Path& folder) {
  // Files that the statement would move to where they are simply stay.
  std::set<Path> staying;
  for (const FileInfo& source : sources) {
    if (!load.source.is_local && source.path.Parent() == folder) staying.insert(source.path);
  }
  const std::vector<FileInfo> old_entries = session.files.List(folder);
  if (!load.overwrites) CheckMayAddFiles(session.files, table, old_entries);
  const Path staging = transaction.NewStagingFolder(folder);
  std::set<std::string> taken;
  for (const FileInfo& entry : old_entries) {
    const std::string name = entry.path.Name();
    if (load.overwrites && !staying.contains(entry.path) && !IsControlName(name)) {
      transaction.Remove(entry.path);
    } else {
      taken.insert(name);
    }
  }
  for (const FileInfo& source : sources) {
    if (!load.source.is_local && session.files.IsOnMachine(source.path)) {
      AddMissingChecksums(session.files.MachinePath(source.path));
    }
    if (staying.contains(source.path)) continue;
    const std::string name = ClaimFileName(source.path.Name(), taken);
    // A rename cannot cross disks, nor reach into a folder that has just been removed.
    if (!load.source.is_local && AreOnOneDisk(session.files, source.path, staging) &&
        transaction.WillExist(source.path)) {
      transaction.Move(source.path, folder / name);
      continue;
    }
    CopyFileDurably(session.files, source.path, session.files, staging / name);
    if (!load.source.is_local) transaction.Remove(source.path);
    transaction.Move(staging / name, folder / name);
  }
}

}  // namespace

void Execute(SessionState& session, const hiveql::LoadData& load) {
  const TableName name = session.Resolve(load.target.table);
  const FolderGuard guard(session.warehouse, {name});
  // Moving files changes the tables that they leave, too.
  std::vector<Resource> resources;
  if (!load.source.is_local) resources = guard.TablesHolding(ResolvePath(load.source));
  if (!resources.empty()) {
    CheckOutsideIcebergTables(session.files, ResolvePath(load.source),
                              "copy its rows with INSERT ... SELECT");
  }
  resources.push_back(TableResource(name));
  Transaction transaction = session.Begin(resources);

  Table table = session.GetTable(load.target.table);
  CheckSupported(table, NativeOperation::kLoadData);
  const PartitionValues values = NamedPartitionValues(session.catalog, table, load.target.partition,
                                                      load.target.table.position);
  // An unpartitioned table stands here as its own only partition.
  const std::optional<Partition> known = session.catalog.FindPartition(name, values);
  Partition target = known.value_or(NewPartition(table, values));
  if (!known && !values.empty()) CheckAdoptedBuckets(session.warehouse, table, target);
  if (load.overwrites) {
    FolderGuard(session.warehouse, {name}).CheckMayEmpty(target.location);
    if (values.empty()) {
      ClearBookmark(session.warehouse.store(), transaction, name);
    } else {
      NoteEdit(session.warehouse.store(), transaction, name);
    }
    if (HasFlag(table, kAutoPurgeProperty)) transaction.SkipTrash();
    target = {target.values, table.columns, table.format, target.location};
  } else {
    CheckMayAppend(session.ForStores(), table, values);
  }

  const std::vector<FileInfo> sources = FilesToLoad(session.files, load.source);
  std::int64_t bytes = 0;
  for (const FileInfo& source : sources) {
    CheckFileSuitsFormat(session.files, source, target.format);
    CheckFileSuitsSerde(session.files, source, table, target);
    bytes += source.size_bytes;
  }
  if (!LoadIntoBuckets(session, transaction, load, sources, table, target)) {
    PlanFileLoads(session, transaction, load, sources, table, target.location);
    target.statistics = table.statistics = std::nullopt;
    transaction.Change(values.empty() ? CatalogChange(PutTable{table})
                                      : PutPartition{name, target});
  }
  transaction.Commit();
  session.Report(fmt::format("Loaded {}, {}, into {}", Counted(std::ssize(sources), "file"),
                             HumanBytes(bytes), ShownName(name)));
}

}  // namespace forage
