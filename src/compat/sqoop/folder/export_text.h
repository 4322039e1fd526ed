#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compat/sqoop/text/sqoop_reader.h"
#include "types/stream.h"

namespace forage {

// A MySQL column, as far as reading its text is concerned.
struct ExportedColumn {
  enum class Kind { kString, kBytes, kFlag, kTime, kTimeOfDay, kOther };

  std::string name;
  Kind kind = Kind::kOther;  // A flag is a TINYINT or a BIT.
};

struct ExportedText {
  SqoopDialect dialect;
  LineSettings lines;
  // A table's marker, which then stands in for the dialect's null_string.
  std::optional<std::string> table_null;
  // Whether the user chose the markers. Otherwise Hive's \N is refused.
  bool has_chosen_null_string = false;
  bool has_chosen_null_non_string = false;
};

// Strings for MySQL to read, and binaries.
Schema ExportedTextSchema(const std::vector<ExportedColumn>& columns);

std::unique_ptr<BatchReader> OpenExportedText(FileSystem& files, const Path& file,
                                              const ExportedText& text,
                                              const std::vector<ExportedColumn>& columns);

}  // namespace forage
