#include "engine/input_checks.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>

#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "commit/snapshot_files.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/read/text_repair.h"
#include "storage/local_input_file.h"
#include "types/column_lookup.h"
#include "types/projection.h"

namespace forage::engine {
namespace {

// A shorter file is checked sooner than its footer is parsed.
constexpr std::int64_t kPartlyCheckedBytesMin = 1 << 20;

// Where each chunk of the other columns begins, and its size.
std::map<std::int64_t, std::int64_t> UnreadChunks(const InputFile& file,
                                                  const std::vector<std::string>& columns) {
  std::map<std::int64_t, std::int64_t> chunks;
  if (file.size_bytes() < kPartlyCheckedBytesMin) return chunks;
  try {
    const auto footer = OpenParquetFile(file)->metadata();
    ColumnLookup read;
    for (const std::string& name : columns) read.Add(name);
    for (int column = 0; column < footer->num_columns(); ++column) {
      if (read.Find(footer->schema()->GetColumnRoot(column)->name())) continue;
      for (int number = 0; number < footer->num_row_groups(); ++number) {
        const auto group = footer->RowGroup(number);
        const auto chunk = group->ColumnChunk(column);
        const bool has_dictionary =
            chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0;
        chunks[has_dictionary ? chunk->dictionary_page_offset() : chunk->data_page_offset()] =
            chunk->total_compressed_size();
      }
    }
  } catch (const parquet::ParquetException&) {
    return {};  // The query's own reader says better what is wrong.
  }
  return chunks;
}

void CheckColumns(const LocalInputFile& file, const std::vector<std::string>& columns) {
  if (!file.HasChecksums()) return;
  std::int64_t checked = 0;
  for (const auto& [begin, size] : UnreadChunks(file, columns)) {
    if (begin < checked || size < 0 || size > file.size_bytes() - begin) continue;
    file.Check(checked, begin);
    checked = begin + size;
  }
  file.Check(checked, file.size_bytes());
}

}  // namespace

void CheckParquetFiles(const std::vector<ScanFile>& files, const std::vector<std::string>& columns,
                       FileSystem& file_system) {
  std::vector<const Path*> paths;
  for (const ScanFile& file : files) {
    if (file.format == FileFormat::kParquet && file_system.IsOnMachine(file.info.path))
      paths.push_back(&file.info.path);
  }
  ParallelFor(paths.size(), CoreCount(), [&](std::size_t i) {
    std::optional<LocalInputFile> input;
    WithMachinePath(file_system, *paths[i], [&](const std::string& name) { input.emplace(name); });
    CheckColumns(input.value(), columns);
  });
}

void RefuseRepairedText(const arrow::RecordBatch& batch, const std::string& repair) {
  for (int i = 0; i < batch.num_columns(); ++i) {
    if (!HoldsReplacementCharacter(batch.column_data(i))) continue;
    throw Error({.place = "column " + batch.column_name(i),
                 .cause = repair,
                 .fix = fmt::format("to do without those bytes, select replace(COLUMN, '{}', '?')",
                                    kReplacementCharacter)});
  }
}

}  // namespace forage::engine
