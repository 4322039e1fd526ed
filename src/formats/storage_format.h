#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace forage {

using Properties = std::map<std::string, std::string, std::less<>>;

enum class FileFormat {
  kText,
  kParquet,
  kOrc,
  kOpenXJson,
  kHCatalogJson,
  kOpenCsv,
  kRegex,
  kMultiDelimit,
  kAvro,
  kSequenceFile,
  kBinarySequenceFile,
  kTextRcFile,
  kBinaryRcFile,
};

// How a table's files are laid out, named by Hive's own classes.
struct StorageFormat {
  std::string serde;
  std::string input_format;
  std::string output_format;
  Properties serde_properties;

  static StorageFormat Of(FileFormat format);

  // Refuses, by name, a SerDe or an input format that is not built in.
  FileFormat Kind() const;

  bool operator==(const StorageFormat&) const = default;
};

// Such as "text" or "parquet".
std::string_view FormatName(FileFormat format);

// What a SerDe sees: its own properties, overridden by the table's.
Properties EffectiveProperties(const StorageFormat& format, const Properties& table_properties);

std::optional<std::string> FindProperty(const Properties& properties, std::string_view name);
// As Java's parseBoolean(): only "true", in any letter case.
bool IsTrueProperty(const Properties& properties, std::string_view name);

}  // namespace forage
