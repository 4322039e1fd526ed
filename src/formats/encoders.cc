#include "formats/encoders.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/format_table.h"

namespace forage {

std::unique_ptr<RowEncoder> NewRowEncoder(FileFormat format, const Schema& schema,
                                          const Properties& properties,
                                          const EncoderOptions& options) {
  const std::string encoding = FindProperty(properties, "serialization.encoding").value_or("UTF-8");
  const FormatSpec& spec = SpecOf(format);
  if (!spec.IsColumnar() && !EqualsIgnoreCase(ReplaceAll(encoding, "-", ""), "utf8")) {
    throw Error({.cause = "writing text in the encoding " + Quoted(encoding) + " is not supported",
                 .fix = "write to a UTF-8 table"});
  }
  if (spec.new_encoder == nullptr) {
    throw Error({.cause = fmt::format("a {} table cannot be written", spec.name),
                 .fix = "load files into it, or use a table of another format"});
  }
  return spec.new_encoder(schema, properties, options);
}

}  // namespace forage
