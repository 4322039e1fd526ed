#include "iceberg/table/write/delete_writer.h"

#include <arrow/record_batch.h>

#include <utility>

#include "base/parallel.h"
#include "iceberg/table/write/parquet_file.h"
#include "iceberg/table/write/stored_rows.h"

namespace forage::iceberg {
namespace {

// Each row repeats its path until the row group is encoded.
constexpr std::int64_t kDeleteGroupRows = 32 << 10;

struct PartitionDeletes {
  int spec_id = 0;
  PartitionTuple partition;
  DeletedRows rows;
};

}  // namespace

DataFile WriteDeleteFile(const FileIo& io, const Path& file_path,
                         const Properties& table_properties, const DeletedRows& rows) {
  static const TableSchema kSchema = {
      .fields = {{kDeletePathFieldId, "file_path", {Kind::kString}, true},
                 {kDeletePositionFieldId, "pos", {Kind::kLong}, true}}};
  static const Schema kColumns = StoredColumns(kSchema);
  DataFile file;
  const auto writer = NewParquetFile(io, file_path, kSchema, kColumns, table_properties,
                                     [&](DataFile written) { file = std::move(written); });
  BatchBuilder group(kColumns);
  std::int64_t count = 0;
  for (const auto& [path, positions] : rows) {
    for (const std::uint64_t position : *positions) {
      if (count == kDeleteGroupRows) writer->Write(*group.Finish(std::exchange(count, 0)));
      group.columns()[0].AppendBytes(path);
      group.columns()[1].Append(position);
      ++count;
    }
  }
  writer->Write(*group.Finish(count));
  writer->Close();
  file.content = Content::kPositionDeletes;
  return file;
}

void WritePositionDeletes(TableUpdate& update, const std::map<std::string, RowSet>& rows) {
  if (rows.empty()) return;
  const Metadata& metadata = update.metadata();
  SnapshotChange& change = update.change();
  std::vector<PartitionDeletes> partitions;
  std::map<int, std::map<PartitionTuple, std::size_t, TupleLess>> places;
  std::size_t found = 0;
  const std::vector<int> no_metrics;
  const auto take = [&](ManifestEntry&& entry) {
    const DataFile& data = entry.file;
    const auto deleted = rows.find(data.path);
    if (deleted == rows.end()) return;
    ++found;
    if (std::cmp_equal(deleted->second.cardinality(), data.rows)) change.removed.insert(data.path);
    if (change.removed.contains(data.path)) return;
    change.referenced.insert(data.path);
    const auto [place, is_new] =
        places[data.spec_id].try_emplace(data.partition, partitions.size());
    if (is_new) partitions.push_back({data.spec_id, data.partition});
    partitions[place->second].rows[deleted->first] = &deleted->second;
  };
  if (const Snapshot* snapshot = metadata.CurrentSnapshot()) {
    for (const ManifestFile& manifest : update.io().ReadManifestList(*snapshot)) {
      if (!manifest.has_deletes && manifest.MayHaveLiveFiles())
        update.io().ReadManifest(manifest, metadata, {.metric_field_ids = &no_metrics}, take);
    }
  }
  if (found < rows.size())
    throw CommitConflict({.cause = "another program has rewritten files of the table meanwhile",
                          .fix = "run it again"});

  std::vector<DataFile> files(partitions.size());
  ParallelFor(files.size(), CoreCount(), [&](std::size_t i) {
    files[i] = WriteDeleteFile(update.io(), update.NewFile("-deletes.parquet"), metadata.properties,
                               partitions[i].rows);
    files[i].spec_id = partitions[i].spec_id;
    files[i].partition = partitions[i].partition;
  });
  update.Sync(files);
  update.AddFiles(std::move(files));
}

}  // namespace forage::iceberg
