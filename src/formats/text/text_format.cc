#include "formats/text/text_format.h"

#include "formats/text/text_encoder.h"

namespace forage {

constexpr FormatSpec kTextSpec = {
    .format = FileFormat::kText,
    .name = "text",
    .keywords = {"TEXTFILE"},
    .serdes = {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
    .new_decoder = NewDelimitedDecoder,
    .new_encoder = NewTextEncoder,
    .is_import_choice = true,
    .is_delimited = true,
    .is_always_read_by_position = true,
};

}  // namespace forage
