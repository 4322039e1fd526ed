#include "formats/parquet/parquet_format.h"

#include "formats/hive_release.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "formats/parquet/parquet_writer.h"
#include "formats/write/packed_rows.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

bool HasParquetMagic(std::string_view head, std::string_view tail) {
  return head == "PAR1" && tail == "PAR1";
}

bool IsParquetReadByPosition(const Schema& /*stored*/, const Properties& properties) {
  return IsTrueProperty(properties, "parquet.column.index.access");
}

// Spark takes a Parquet column only in the width that it was written in.
bool ParquetSurvivesWidening(const HiveType& from, const HiveType& to) {
  return from.IsInteger() && to.IsInteger() && to.kind != TypeKind::kBigInt;
}

std::unique_ptr<RowEncoder> NewParquetPacker(const Schema& schema, const Properties& properties,
                                             const EncoderOptions& /*options*/) {
  const std::string zone = ParquetInstantZone(properties);
  const std::optional<HiveRelease> release = HiveReleaseIn(properties);
  for (const Column& column : schema) {
    if (release == HiveRelease::k1 && column.type.IsNested() &&
        HoldsKind(column.type, TypeKind::kTimestamp)) {
      throw Error({.place = "column " + column.name,
                   .cause = "Hive 1 cannot read a timestamp in an array, a map or a struct of "
                            "a Parquet file",
                   .fix = "use ORC or text"});
    }
  }
  return NewRowPacker(schema,
                      {.instant_zone = zone,
                       .release = release,
                       .has_hybrid_calendar = !zone.empty() && UsesHybridCalendar(release)});
}

constexpr ColumnarFormat kParquetFiles = {
    .has_magic = HasParquetMagic,
    .schema_of = ParquetSchemaOf,
    .count_rows = CountParquetRows,
    .is_read_by_position = IsParquetReadByPosition,
    .open_reader = OpenParquetReader,
    .new_writer = NewParquetWriter,
    .new_merger = NewParquetMerger,
};

}  // namespace

constexpr FormatSpec kParquetSpec = {
    .format = FileFormat::kParquet,
    .name = "parquet",
    .keywords = {"PARQUET", "PARQUETFILE"},
    .serdes = {"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"},
    .input_format = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    .output_format = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
    .columnar = &kParquetFiles,
    .new_encoder = NewParquetPacker,
    .survives_widening = ParquetSurvivesWidening,
    .is_import_choice = true,
    .takes_output_codec = false,
    .finds_columns_by_name = true,
};

}  // namespace forage
