#include "engine/input_checks.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/parallel.h"
#include "commit/snapshot_files.h"
#include "formats/read/text_repair.h"
#include "storage/local_input_file.h"

namespace forage::engine {

void CheckParquetFiles(const std::vector<ScanFile>& files, FileSystem& file_system) {
  std::vector<const Path*> paths;
  for (const ScanFile& file : files) {
    if (file.format == FileFormat::kParquet && file_system.IsOnMachine(file.info.path))
      paths.push_back(&file.info.path);
  }
  ParallelFor(paths.size(), CoreCount(), [&](std::size_t i) {
    std::optional<LocalInputFile> input;
    WithMachinePath(file_system, *paths[i], [&](const std::string& name) { input.emplace(name); });
    input->CheckAll();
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
