#include "formats/encoders.h"

#include <fmt/format.h>

#include "formats/containers/container_tables.h"
#include "formats/format_table.h"
#include "formats/read/charsets.h"
#include "formats/write/charset_encoder.h"

namespace forage {

std::unique_ptr<RowEncoder> NewRowEncoder(FileFormat format, const Schema& schema,
                                          const Properties& properties,
                                          const EncoderOptions& options) {
  const FormatSpec& spec = SpecOf(format);
  if (spec.new_encoder == nullptr) {
    throw Error({.cause = fmt::format("a {} table cannot be written", spec.name),
                 .fix = "load files into it, or use a table of another format"});
  }
  std::unique_ptr<RowEncoder> encoder = spec.new_encoder(schema, properties, options);
  if (spec.new_decoder == nullptr || spec.is_lazy_binary) return encoder;
  const std::string charset = CharsetOf(properties);
  if (charset.empty()) return encoder;
  return NewCharsetEncoder(std::move(encoder), schema, charset);
}

std::unique_ptr<RowEncoder> NewTableEncoder(const StorageFormat& format, const Schema& schema,
                                            const Properties& properties, EncoderOptions options) {
  const FileFormat kind = format.Kind();
  if (ContainerOf(format) != ContainerKind::kSequenceFile) {
    return NewRowEncoder(kind, schema, properties, options);
  }
  options.keeps_line_breaks = true;
  return NewSequenceEncoder(NewRowEncoder(kind, schema, properties, options),
                            SpecOf(kind).is_lazy_binary);
}

}  // namespace forage
