#include "formats/encoders.h"

#include <fmt/format.h>

#include "formats/write/packed_rows.h"
#include "formats/write/text_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewRowEncoder(FileFormat format, const Schema& schema,
                                          const Properties& properties,
                                          const EncoderOptions& options) {
  switch (format) {
    case FileFormat::kText:
      return NewTextEncoder(schema, properties, options);
    case FileFormat::kParquet:
    case FileFormat::kOrc:
      return NewRowPacker(schema, format);
    default:
      throw Error({.cause = fmt::format("a {} table cannot be written", FormatName(format)),
                   .fix = "load files into it, or use a table of another format"});
  }
}

}  // namespace forage
