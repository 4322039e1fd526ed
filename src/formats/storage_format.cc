#include "formats/storage_format.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/containers/container_header.h"
#include "formats/format_table.h"

namespace forage {

StorageFormat StorageFormat::Of(FileFormat format) {
  const FormatSpec& spec = SpecOf(format);
  return {std::string(spec.serdes.front()), std::string(spec.input_format),
          std::string(spec.output_format)};
}

FileFormat StorageFormat::Kind() const {
  const FormatSpec& spec = SpecOfSerde(serde);
  if (input_format == spec.input_format) return spec.format;
  if (spec.new_decoder != nullptr) {
    if (input_format == kSequenceFileInputFormat) {
      return spec.is_delimited ? FileFormat::kSequenceFile : spec.format;
    }
    if (input_format == kTextInputFormat ||
        input_format == "com.hadoop.mapred.DeprecatedLzoTextInputFormat") {
      return spec.format;
    }
  }
  throw Error({.cause = "the input format " + Quoted(input_format) + " is not supported for " +
                        std::string(spec.name),
               .fix = "use " + std::string(spec.input_format)});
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
