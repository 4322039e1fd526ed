#include "formats/orc/orc_format.h"

#include "base/text.h"
#include "formats/hive_release.h"
#include "formats/orc/orc_reader.h"
#include "formats/write/packed_rows.h"
#include "types/value_format.h"

namespace forage {
namespace {

bool HasOrcMagic(std::string_view head, std::string_view tail) {
  return head.starts_with("ORC") && tail.starts_with("ORC");
}

bool IsOrcReadByPosition(const Schema& stored, const Properties& properties) {
  return IsTrueProperty(properties, "orc.force.positional.evolution") ||
         FindColumn(stored, "_col0");
}

bool OrcSurvivesWidening(const HiveType& from, const HiveType& to) {
  return from.IsInteger() && to.IsInteger();
}

// ORC rounds seconds towards zero and has no negative zero (ORC-763).
void CheckOrcTimestamp(const ColumnView& column, std::int64_t row) {
  const auto nanos = column.Value<Int128>(row);
  if (nanos >= 0 || nanos < 1'000'000 - kNanosPerSecond) return;
  throw Error({.cause = "ORC would read " + Quoted(ScalarText(column, row)) + " a second late",
               .fix = "use Parquet or text, which hold the last second of 1969"});
}

std::unique_ptr<RowEncoder> NewOrcPacker(const Schema& schema, const Properties& properties,
                                         const EncoderOptions& /*options*/) {
  return NewRowPacker(schema, {.has_hybrid_calendar = OrcHasHybridCalendar(properties),
                               .check_timestamp = CheckOrcTimestamp});
}

constexpr ColumnarFormat kOrcFiles = {
    .has_magic = HasOrcMagic,
    .schema_of = OrcSchemaOf,
    .count_rows = CountOrcRows,
    .is_read_by_position = IsOrcReadByPosition,
    .open_reader = OpenOrcReader,
    .new_writer = NewOrcWriter,
    .new_merger = NewOrcMerger,
};

}  // namespace

constexpr FormatSpec kOrcSpec = {
    .format = FileFormat::kOrc,
    .name = "orc",
    .keywords = {"ORC", "ORCFILE"},
    .serdes = {"org.apache.hadoop.hive.ql.io.orc.OrcSerde"},
    .input_format = "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    .output_format = "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    .columnar = &kOrcFiles,
    .new_encoder = NewOrcPacker,
    .survives_widening = OrcSurvivesWidening,
    .is_import_choice = true,
    .takes_output_codec = false,
    .allows_reordering = false,
};

bool OrcHasHybridCalendar(const Properties& properties) {
  const std::optional<HiveRelease> release = HiveReleaseIn(properties);
  return release && UsesHybridCalendar(release);
}

}  // namespace forage
