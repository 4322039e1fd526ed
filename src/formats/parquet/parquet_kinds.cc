#include "formats/parquet/parquet_kinds.h"

#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>

#include <set>

#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "formats/parquet/parquet_writer.h"
#include "formats/read/naming_file.h"

namespace forage {

std::string ParquetMergeKind(const InputFile& file) {
  const auto footer = OpenParquetFile(file)->metadata();
  // A new release of forage does not part its files from the last one's.
  const std::string& writer = footer->created_by();
  const std::string program = writer.substr(0, writer.find(" version "));
  std::string kind = program.ends_with("forage") ? program : writer;
  if (program == "forage") {
    for (const Column& column : ParquetSchemaOf(file)) {
      kind += fmt::format("\n{:?} {:?}", column.name, column.type.ToString());
    }
  } else {
    kind += '\n' + footer->schema()->ToString();
  }
  if (!footer->key_value_metadata()) return kind;
  for (const auto& [name, text] : footer->key_value_metadata()->sorted_pairs()) {
    // Of these two, the merged file gets the greatest value.
    const bool may_differ = name == kTimestampDigitsNote || name == kOtherOffsetsNote;
    kind += fmt::format("\n{:?}={:?}", name, may_differ ? "" : text);
  }
  return kind;
}

bool MergeDifferentLayouts(FileSystem& files, const std::vector<FileInfo>& sources,
                           const Path& target) {
  const auto for_each_source = [&](const auto& action) {
    for (const FileInfo& source : sources) {
      const std::unique_ptr<InputFile> input = files.Open(source.path);
      NamingFile(source.path.ToString(), FileFormat::kParquet, [&] { action(*input); });
    }
  };
  std::set<std::string> stored_schemas;
  auto codec = parquet::Compression::UNCOMPRESSED;  // That of the first column that has one.
  for_each_source([&](const InputFile& input) {
    const auto footer = OpenParquetFile(input)->metadata();
    stored_schemas.insert(footer->schema()->ToString());
    for (int i = 0; footer->num_row_groups() > 0 && i < footer->num_columns(); ++i) {
      const auto chunk_codec = footer->RowGroup(0)->ColumnChunk(i)->compression();
      if (codec == parquet::Compression::UNCOMPRESSED) codec = chunk_codec;
    }
  });
  if (stored_schemas.size() < 2) return false;
  const Properties properties = {
      {kParquetTimesProperty, kWallClockInt64},
      {"parquet.compression", arrow::util::Codec::GetCodecAsString(codec)}};
  const Schema schema = ParquetSchemaOf(*files.Open(sources[0].path));
  const auto writer = NewParquetWriter({files, target}, schema, properties);
  ParquetRowCopier copier(schema, *writer);
  for_each_source([&](const InputFile& input) { copier.Add(input); });
  copier.Flush();
  writer->Close();
  return true;
}

}  // namespace forage
