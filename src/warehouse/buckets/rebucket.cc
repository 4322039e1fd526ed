#include "warehouse/buckets/rebucket.h"

#include <algorithm>

#include "formats/write/compressor.h"
#include "types/projection.h"
#include "types/writer_pool.h"
#include "warehouse/rewrite/hidden_values.h"

namespace forage {
namespace {

// Compressed text stays compressed.
std::string_view CodecSuffixOfFiles(const std::vector<FileInfo>& files) {
  const std::string suffix = MergedSuffix(files);
  for (const char* codec : {"gzip", "bzip2", "deflate", "snappy", "lz4", "zstd", "lzop"}) {
    if (CodecSuffix(codec) == suffix) return *CodecSuffix(codec);
  }
  return "";
}

void CopyRowsToBuckets(const ChangingTable& table, const std::vector<FileInfo>& files,
                       Replace replace, TableSink& sink) {
  const std::vector<std::size_t> columns = AllPositions(table.after.columns.size());
  std::vector<HeldFile> held;
  held.reserve(files.size());
  for (const FileInfo& file : files) {
    held.push_back({file});
    if (!HoldsRows(file)) continue;
    CheckAllDeclared(table, held.back(), nullptr);
    CheckReadExactly(table, held.back(), columns, nullptr);
  }
  HeldRows rows(table, held, columns);
  WriterPool writers(sink);
  rows.ReadInOrder([&](const Batch& batch) { writers.Write(batch); });
  rows.CheckTextWasValid();
  for (std::size_t i = 0; i < files.size() && replace == Replace::kListedPartitions; ++i) {
    sink.ReplaceFile(table.partitions.front().values,
                     {.old_file = files[i], .removed_rows = rows.RowsRead(i)});
  }
}

}  // namespace

Rebucketing RewriteInBuckets(Warehouse& warehouse, Transaction& transaction, const Table& table,
                             const Partition& partition, const std::vector<FileInfo>& files,
                             Replace replace) {
  TableWrite write = {.table = table,
                      .replace = replace,
                      .static_partition = partition.values,
                      .codec_suffix = CodecSuffixOfFiles(files),
                      .refuses_null_lookalikes = true,
                      .shares_table = true,
                      .keeps_bookmark = true};
  write.table.bucketing = partition.bucketing;
  std::optional<TableSink> sink;
  try {
    sink.emplace(warehouse, transaction, std::move(write));
    CopyRowsToBuckets({warehouse, table, table, {partition}}, files, replace, *sink);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure) throw;
    const ErrorText& text = error.text();
    return {.obstacle = text.place.empty() ? text.cause : text.place + ": " + text.cause};
  }
  Rebucketing done = {sink->Stage()};
  // The sink has given the table its partition's buckets.
  if (table.bucketing != partition.bucketing && !table.partition_columns.empty())
    transaction.Change(PutTable{table});
  return done;
}

}  // namespace forage
