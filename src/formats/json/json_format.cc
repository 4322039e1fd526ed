#include "formats/json/json_format.h"

#include "formats/json/json_encoder.h"

namespace forage {
namespace {

template <FileFormat Format>
std::unique_ptr<RowEncoder> NewJsonEncoderOf(const Schema& schema, const Properties& properties,
                                             const EncoderOptions& /*options*/) {
  return NewJsonEncoder(Format, schema, properties);
}

}  // namespace

constexpr FormatSpec kOpenXJsonSpec = {
    .format = FileFormat::kOpenXJson,
    .name = "json",
    .serdes = {"org.openx.data.jsonserde.JsonSerDe"},
    .new_decoder = NewJsonDecoder,
    .new_encoder = NewJsonEncoderOf<FileFormat::kOpenXJson>,
    .is_json = true,
    .finds_columns_by_name = true,
};

constexpr FormatSpec kHCatalogJsonSpec = {
    .format = FileFormat::kHCatalogJson,
    .name = "json",
    .keywords = {"JSONFILE"},
    .serdes = {"org.apache.hive.hcatalog.data.JsonSerDe",
               "org.apache.hadoop.hive.serde2.JsonSerDe"},
    .new_decoder = NewJsonDecoder,
    .new_encoder = NewJsonEncoderOf<FileFormat::kHCatalogJson>,
    .is_json = true,
    .skips_blank_lines = true,
    .finds_columns_by_name = true,
};

}  // namespace forage
