#include <fmt/format.h>

#include "base/secret_mask.h"
#include "base/text.h"
#include "catalog/metastore/export_metadata.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/whole_folders.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

// An export is made to be handed to others.
void LeaveOutSecrets(Properties& properties, std::set<std::string>& left_out) {
  std::erase_if(properties, [&](const auto& property) {
    const auto& [name, value] = property;
    const bool is_secret = NamesCredential(name) ||
                           (name != "comment" && SecretMask().HideCredentials(value) != value);
    if (is_secret) left_out.insert(Printable(name));
    return is_secret;
  });
}

void LeaveOutSecrets(const SessionState& session, ExportedTable& exported) {
  std::set<std::string> left_out;
  LeaveOutSecrets(exported.table.properties, left_out);
  LeaveOutSecrets(exported.table.format.serde_properties, left_out);
  for (Partition& partition : exported.partitions)
    LeaveOutSecrets(partition.format.serde_properties, left_out);
  for (const std::string& name : left_out)
    session.output.Warn(fmt::format("the export leaves out the property {}, as a secret", name));
}

void CheckMayExport(const SessionState& session, const Table& table, const hiveql::PathText& to) {
  if (HandlerOf(table) != nullptr) {
    throw UnsupportedByHandler(table, "EXPORT TABLE",
                               "copy it with CREATE TABLE ... AS SELECT, and export that table");
  }
  if (session.catalog.IsShared() && HasFlag(table, "transactional")) {
    throw Error({.cause = "exporting a transactional (ACID) table is not supported",
                 .fix = "copy it with CREATE TABLE ... AS SELECT, and export that table"});
  }
  const Path folder = ResolvePath(to);
  if (!IsVacantFolder(session.files, folder)) {
    throw ErrorAt(to.position, folder.ToString() + " is not an empty folder",
                  "export to a new one");
  }
  const FolderGuard guard(session.warehouse, {});
  guard.CheckMayReplaceDirectory(folder);
  if (table.kind != TableKind::kView && guard.Real(table.location).Contains(guard.Real(folder)))
    throw ErrorAt(to.position, "this lies in the table's own folder", "export to another");
}

std::vector<FileInfo> FilesToExport(Warehouse& frozen, const Table& table,
                                    const Partition& partition) {
  FileSystem& files = frozen.files();
  if (const auto found = files.Stat(partition.location); found && found->is_folder) {
    CheckHoldsPlainFiles(files, partition.location);
    return files.ListDataFiles(partition.location);
  }
  if (TableScan(files, PartitionRead(frozen, table, partition, {})).files().empty()) return {};
  throw Error({.place = partition.location.ToString(),
               .cause = "only a location that is one folder can be exported",
               .fix = "copy the table with CREATE TABLE ... AS SELECT, and export that one"});
}

}  // namespace

void Execute(SessionState& session, const hiveql::ExportTable& statement) {
  const Path folder = ResolvePath(statement.folder);
  std::vector<Resource> resources = FolderGuard(session.warehouse, {}).TablesHolding(folder);
  resources.push_back(FolderResource(folder));
  Transaction transaction = session.Begin(resources);

  const TableName name = session.GetTableOrView(statement.source.table).name;
  const ReadSnapshot snapshot(session.warehouse.store(), name);
  Warehouse frozen = session.warehouse.AsOf(snapshot);
  const Table table = frozen.catalog().GetTable(name);
  CheckMayExport(session, table, statement.folder);
  ExportedTable exported = {table, GetPartitions(frozen.catalog(), table, statement.source)};
  if (exported.partitions.empty() && !statement.source.partition.empty()) {
    throw ErrorAt(statement.source.table.position, ShownName(name) + " has no such partition",
                  "SHOW PARTITIONS lists them");
  }

  FolderCopies copies(session, transaction, frozen.files(), folder);
  std::int64_t file_count = 0;
  const auto copy = [&](const Partition& partition) {
    const std::vector<FileInfo> files = FilesToExport(frozen, table, partition);
    copies.Add(partition.location, files, ExportedFolder(folder, table, partition.values));
    file_count += std::ssize(files);
    const FolderContents contents =
        InspectFolder(frozen.files(), partition.location, partition.statistics);
    return contents.rows ? std::optional(Statistics{*contents.rows, contents.files, contents.bytes})
                         : std::nullopt;
  };
  if (!table.partition_columns.empty()) {
    CheckHoldsPlainFiles(frozen.files(), table.location);
    for (Partition& partition : exported.partitions) partition.statistics = copy(partition);
  } else if (table.kind != TableKind::kView) {
    exported.table.statistics = copy(PartitionsOrWhole(frozen, table).front());
  }
  exported.table.name = UsersName(name);
  LeaveOutSecrets(session, exported);
  const Path metadata = transaction.NewStagingFolder(folder) / kExportMetadataName;
  session.files.Append(metadata, ExportMetadataText(session.files, exported));
  session.files.Sync(metadata);
  session.files.Sync(metadata.Parent());

  // The metadata comes last, so that even Hive never imports a part of the files.
  transaction.Remove(folder / kExportMetadataName);
  const std::int64_t bytes = copies.Stage();
  transaction.Move(metadata, folder / kExportMetadataName);
  transaction.Commit();
  session.Report(fmt::format("Exported {}, {}, of {} to {}", Counted(file_count, "file"),
                             HumanBytes(bytes), ShownName(name), folder.ToString()));
}

}  // namespace forage
