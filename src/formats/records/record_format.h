#pragma once

#include <optional>
#include <string_view>

#include "formats/storage_format.h"

namespace forage {

// The formats of files that are imported and exported, as opposed to a table's own.
enum class RecordFormat { kCsv, kTsv, kJson, kJsonLines, kParquet, kOrc, kAvro };

// "csv", "tsv", "json", "jsonl", "parquet", "orc" or "avro".
std::string_view RecordFormatName(RecordFormat format);
// It also takes other usual suffixes, such as "ndjson", and any letter case.
std::optional<RecordFormat> FindRecordFormat(std::string_view name);
// By the file's suffix, or by the one before it, as in "a.csv.gz".
std::optional<RecordFormat> RecordFormatOfFile(std::string_view file_name);

constexpr bool IsDelimited(RecordFormat format) { return format <= RecordFormat::kTsv; }
constexpr bool IsColumnar(RecordFormat format) { return format >= RecordFormat::kParquet; }
// The table format of one that IsColumnar().
constexpr FileFormat FileFormatOf(RecordFormat format) {
  if (format == RecordFormat::kAvro) return FileFormat::kAvro;
  return format == RecordFormat::kOrc ? FileFormat::kOrc : FileFormat::kParquet;
}

}  // namespace forage
