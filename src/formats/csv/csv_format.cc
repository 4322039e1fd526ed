#include "formats/csv/csv_format.h"

namespace forage {

constexpr FormatSpec kOpenCsvSpec = {
    .format = FileFormat::kOpenCsv,
    .name = "csv",
    .serdes = {"org.apache.hadoop.hive.serde2.OpenCSVSerde"},
    .new_decoder = NewCsvDecoder,
    .new_encoder = NewCsvEncoder,
    .has_only_strings = true,
};

}  // namespace forage
