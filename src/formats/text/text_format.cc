#include "formats/text/text_format.h"

#include "formats/text/text_encoder.h"

namespace forage {

constexpr FormatSpec kTextSpec = {
    .format = FileFormat::kText,
    .name = "text",
    .keywords = {"TEXTFILE"},
    .serdes = {kLazySimpleSerde},
    .new_decoder = NewDelimitedDecoder,
    .new_encoder = NewTextEncoder,
    .is_import_choice = true,
    .is_delimited = true,
    .is_always_read_by_position = true,
};

}  // namespace forage
