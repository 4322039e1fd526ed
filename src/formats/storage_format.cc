#include "formats/storage_format.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace forage {
namespace {

struct FormatClasses {
  FileFormat format;
  std::string_view name;
  std::string_view serde;
  std::string_view input_format = "org.apache.hadoop.mapred.TextInputFormat";
  std::string_view output_format = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";
};

// A format's first row gives the classes of a new table.
constexpr auto kFormatClasses = std::to_array<FormatClasses>({
    {FileFormat::kText, "text", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
    {FileFormat::kParquet, "parquet", "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
     "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat"},
    {FileFormat::kOrc, "orc", "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
     "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
     "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat"},
    {FileFormat::kOpenXJson, "json", "org.openx.data.jsonserde.JsonSerDe"},
    {FileFormat::kHCatalogJson, "json", "org.apache.hive.hcatalog.data.JsonSerDe"},
    {FileFormat::kHCatalogJson, "json", "org.apache.hadoop.hive.serde2.JsonSerDe"},
    {FileFormat::kOpenCsv, "csv", "org.apache.hadoop.hive.serde2.OpenCSVSerde"},
    {FileFormat::kRegex, "regex", "org.apache.hadoop.hive.serde2.RegexSerDe"},
    {FileFormat::kRegex, "regex", "org.apache.hadoop.hive.contrib.serde2.RegexSerDe"},
});

const FormatClasses& ClassesOf(FileFormat format) {
  return *std::ranges::find(kFormatClasses, format, &FormatClasses::format);
}

}  // namespace

StorageFormat StorageFormat::Of(FileFormat format) {
  const FormatClasses& classes = ClassesOf(format);
  return {std::string(classes.serde), std::string(classes.input_format),
          std::string(classes.output_format)};
}

FileFormat StorageFormat::Kind() const {
  const auto classes = std::ranges::find(kFormatClasses, serde, &FormatClasses::serde);
  if (classes == kFormatClasses.end()) {
    throw Error({.cause = "the SerDe " + Quoted(serde) + " is not supported",
                 .fix = "use delimited text, JSON, OpenCSV, regex, Parquet or ORC"});
  }
  const bool is_lzo_text = input_format == "com.hadoop.mapred.DeprecatedLzoTextInputFormat" &&
                           classes->input_format == FormatClasses().input_format;
  if (input_format != classes->input_format && !is_lzo_text) {
    throw Error({.cause = "the input format " + Quoted(input_format) + " is not supported for " +
                          std::string(classes->name),
                 .fix = "use " + std::string(classes->input_format)});
  }
  return classes->format;
}

std::string_view FormatName(FileFormat format) { return ClassesOf(format).name; }

Properties EffectiveProperties(const StorageFormat& format, const Properties& table_properties) {
  Properties properties = table_properties;
  properties.insert(format.serde_properties.begin(), format.serde_properties.end());
  return properties;
}

std::optional<std::string> FindProperty(const Properties& properties, std::string_view name) {
  const auto entry = properties.find(name);
  return entry == properties.end() ? std::nullopt : std::optional(entry->second);
}

bool IsTrueProperty(const Properties& properties, std::string_view name) {
  return EqualsIgnoreCase(FindProperty(properties, name).value_or(""), "true");
}

}  // namespace forage
