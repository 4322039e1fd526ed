#include "formats/storage_format.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/format_table.h"

namespace forage {

StorageFormat StorageFormat::Of(FileFormat format) {
  const FormatSpec& spec = SpecOf(format);
  return {std::string(spec.serdes.front()), std::string(spec.input_format),
          std::string(spec.output_format)};
}

FileFormat StorageFormat::Kind() const {
  const FormatSpec* spec = FindFormatOfSerde(serde);
  if (spec == nullptr) {
    throw Error({.cause = "the SerDe " + Quoted(serde) + " is not supported",
                 .fix = "use delimited text, JSON, OpenCSV, regex, Parquet or ORC"});
  }
  const bool is_lzo_text = input_format == "com.hadoop.mapred.DeprecatedLzoTextInputFormat" &&
                           spec->input_format == kTextInputFormat;
  if (input_format != spec->input_format && !is_lzo_text) {
    throw Error({.cause = "the input format " + Quoted(input_format) + " is not supported for " +
                          std::string(spec->name),
                 .fix = "use " + std::string(spec->input_format)});
  }
  return spec->format;
}

std::string_view FormatName(FileFormat format) { return SpecOf(format).name; }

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
