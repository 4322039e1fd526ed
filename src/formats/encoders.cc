#include "formats/encoders.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/write/packed_rows.h"
#include "formats/write/serde_encoders.h"
#include "formats/write/text_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewRowEncoder(FileFormat format, const Schema& schema,
                                          const Properties& properties,
                                          const EncoderOptions& options) {
  const std::string encoding = FindProperty(properties, "serialization.encoding").value_or("UTF-8");
  if (format != FileFormat::kParquet && format != FileFormat::kOrc &&
      !EqualsIgnoreCase(ReplaceAll(encoding, "-", ""), "utf8")) {
    throw Error({.cause = "writing text in the encoding " + Quoted(encoding) + " is not supported",
                 .fix = "write to a UTF-8 table"});
  }
  switch (format) {
    case FileFormat::kText:
      return NewTextEncoder(schema, properties, options);
    case FileFormat::kParquet:
    case FileFormat::kOrc:
      return NewRowPacker(schema, format, properties);
    case FileFormat::kOpenXJson:
    case FileFormat::kHCatalogJson:
      return NewJsonEncoder(format, schema, properties);
    case FileFormat::kOpenCsv:
      return NewCsvEncoder(schema, properties, options.refuses_null_lookalikes);
    default:
      throw Error({.cause = fmt::format("a {} table cannot be written", FormatName(format)),
                   .fix = "load files into it, or use a table of another format"});
  }
}

}  // namespace forage
