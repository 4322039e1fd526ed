#include "transfer/folder/folder_import.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/tally.h"
#include "base/text.h"
#include "formats/sqoop/sqoop_encoder.h"
#include "formats/text_layout.h"
#include "formats/write/packed_rows.h"
#include "transfer/folder/folder_files.h"
#include "transfer/folder/part_sink.h"
#include "transfer/pump.h"
#include "transfer/sync/new_rows.h"

namespace forage {
namespace {

Transaction::Options FolderOptionsFor(const FolderImport& request) {
  const mysql::Selection& selection = request.source.selection;
  Transaction::Options options{.description = fmt::format("forage sqoop import {} {}",
                                                          request.source.address.ToString(),
                                                          request.folder.ToString())};
  if (request.mode == FolderMode::kAppend && !request.increment) {
    // A hash, since the user's SQL may hold secrets.
    options.token = fmt::format(
        "{:x}", StableHash(Join({options.description, selection.query, selection.where}, "\n")));
  }
  return options;
}

// Parquet takes the types of the files that it joins, or of the table that reads the folder.
void AdoptFolderTypes(Warehouse& warehouse, const FolderImport& request,
                      const std::vector<FileInfo>& kept, SqoopTyping& typing) {
  if (!kept.empty() && IsParquetFile(warehouse.files(), kept[0]) != request.format.is_parquet) {
    throw Error(
        {.place = request.folder.ToString(),
         .cause = request.format.is_parquet ? "it holds text" : "it holds Parquet",
         .fix = request.format.is_parquet ? "leave out --as-parquetfile" : "add --as-parquetfile"});
  }
  if (!request.format.is_parquet) return;
  Schema declared;
  if (!kept.empty()) {
    declared = ParquetFileColumns(warehouse.files(), kept[0].path);
  } else if (const std::optional<Table> table = FindTableHolding(warehouse, request.folder)) {
    declared = table->columns;
  }
  for (const Column& column : declared) typing.declared_types[ToLower(column.name)] = column.type;
}

std::vector<SqoopEncoder::Field> WrittenFields(const FolderImport& request,
                                               const SqoopDialect& dialect) {
  std::vector<SqoopEncoder::Field> fields;
  for (const mysql::JdbcColumn& column : request.typing.columns) {
    fields.push_back({column.name, IsJavaString(request.typing, column),
                      column.is_nullable || dialect.table_reads_empty_as_null});
  }
  if (request.splitting.hides_column) fields.pop_back();
  return fields;
}

// A write may have turned on a table's escaping, of which the script knows nothing.
SqoopDialect DialectInFolder(Warehouse& warehouse, const FolderImport& request) {
  SqoopDialect dialect = request.format.dialect;
  const std::optional<Table> table = FindTableHolding(warehouse, request.folder);
  if (!table) return dialect;
  const TextLayout layout = TextLayout::From(EffectiveProperties(table->format, table->properties));
  dialect.table_reads_empty_as_null = layout.null_text.empty();
  const std::optional<char> escape = layout.escape;
  if (escape && !dialect.escape.starts_with(*escape)) dialect.table_escape.assign(1, *escape);
  return dialect;
}

CommitSummary WriteParts(const FolderImport& request, const SqoopDialect& dialect, Source& source,
                         PartFiles& parts) {
  std::optional<SqoopEncoder> text;
  std::unique_ptr<RowEncoder> packer;
  if (request.format.is_parquet) {
    packer = NewRowPacker(source.schema(), FileFormat::kParquet, parts.parquet_properties());
  } else {
    text.emplace(dialect, WrittenFields(request, dialect));
  }
  PartSink sink(source.schema(), request.splitting, text ? *text : *packer, parts);
  Pump(source, sink, {.keeps_order = true, .progress_label = request.folder.Name()});
  CommitSummary summary = sink.Commit();
  summary.notes = source.Notes();
  return summary;
}

// A merge writes one file, so it would move rows out of their partitions.
void CheckNoSubfolders(const Path& folder, const std::vector<FileInfo>& files) {
  for (const FileInfo& file : files) {
    if (file.path.Parent() == folder) continue;
    throw Error(
        {file.path.ToString(), "--merge-key would move this file's rows out of their folder",
         "give that folder as --target-dir, or use 'forage import --key' for a partitioned table"});
  }
}

MergeLayout MergeLayoutOf(const FolderImport& request) {
  MergeLayout layout{
      .key = request.merge_key, .comparison = request.key_comparison, .format = request.format};
  for (const SqoopEncoder::Field& field : WrittenFields(request, request.format.dialect))
    layout.names.push_back(field.name);
  return layout;
}

}  // namespace

FolderSummary ImportToFolder(Warehouse& warehouse, const FolderImport& request) {
  FileSystem& files = warehouse.files();
  const Path& folder = request.folder;
  Transaction transaction(warehouse.store(), FolderWriteResources(warehouse, folder),
                          FolderOptionsFor(request));
  CheckFolderMode(warehouse, folder, request.mode);
  const bool merges = !request.merge_key.empty() && files.Exists(folder);
  const std::vector<FileInfo> kept = merges || request.mode == FolderMode::kAppend
                                         ? ListRowFiles(files, folder)
                                         : std::vector<FileInfo>();
  if (merges) CheckNoSubfolders(folder, kept);
  SqoopTyping typing = request.typing;
  AdoptFolderTypes(warehouse, request, kept, typing);
  const SqoopDialect dialect = DialectInFolder(warehouse, request);

  std::unique_ptr<NewRows> opened;
  Path bookmark;
  if (request.increment) {
    bookmark = JobBookmarkFile(warehouse.store(), request.increment->job);
    opened = NewRows::Open(warehouse, transaction, request.source, *request.increment,
                           request.takes_changes, bookmark);
  }
  NewRows* const new_rows = opened.get();
  const std::unique_ptr<OutsideSource> source = WithSqoopValues(
      opened ? std::move(opened) : mysql::OpenSource(request.source), std::move(typing));
  source->Start({});

  PartFiles parts(warehouse, transaction, folder, request.format, source->schema());
  FolderSummary summary{.written = WriteParts(request, dialect, *source, parts)};
  const std::vector<FileInfo> finished = parts.Finish();
  summary.written.files = std::ssize(finished);
  for (const FileInfo& file : finished) summary.written.bytes += file.size_bytes;
  const bool has_news = summary.written.rows > 0;
  if (merges && has_news) {
    transaction.KeepTrash();
    StageMerge(warehouse, transaction, MergeLayoutOf(request), finished, kept, folder,
               request.mode);
  } else if (!merges && (has_news || !request.increment || request.mode != FolderMode::kAppend)) {
    parts.Publish(finished, request.mode, 'm');
  }
  if (new_rows != nullptr) {
    new_rows->StageBookmark(bookmark);
    summary.bookmark = new_rows->value();
  }
  transaction.Commit();
  TallyRows(summary.written.rows);
  return summary;
}

}  // namespace forage
