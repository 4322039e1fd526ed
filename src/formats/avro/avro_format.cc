#include "formats/avro/avro_format.h"

#include <arrow/record_batch.h>

#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_encoder.h"
#include "formats/avro/avro_merger.h"
#include "formats/avro/avro_reader.h"
#include "formats/encoders.h"
#include "formats/hive_release.h"

namespace forage {
namespace avro {
namespace {

bool HasMagic(std::string_view head, std::string_view /*tail*/) { return head == kMagic; }

bool IsReadByPosition(const Schema& /*stored*/, const Properties& /*properties*/) { return false; }

std::unique_ptr<RowEncoder> NewEncoder(const Schema& columns, const Properties& properties,
                                       const EncoderOptions& /*options*/) {
  const Properties metadata = MetadataOfNewFile(properties);
  return NewRecordEncoder(ParseSchema(metadata.at(kSchemaKey)), columns,
                          TimeRules::Of(metadata, "", false));
}

void CheckProperties(const Properties& properties) {
  CodecNamed(FindProperty(properties, kOutputCodecProperty).value_or("null"));
}

// Avro's own promotions, less those to floating point, which round.
bool SurvivesWidening(const HiveType& from, const HiveType& to) {
  return from.IsInteger() && to.IsInteger();
}

// For whole batches. A table's sink is quicker: it frames the rows that its threads have encoded.
class BatchFileWriter : public ColumnarWriter {
 public:
  BatchFileWriter(AppendingFile file, const Schema& schema, const Properties& properties)
      : schema_(schema),
        encoder_(NewEncoder(schema, properties, {})),
        file_(std::move(file), MetadataOfNewFile(properties)) {}

  void Write(const arrow::RecordBatch& batch) override {
    const std::vector<ColumnView> columns = ViewColumns(schema_, batch);
    ByteBuffer rows;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) encoder_->Encode(columns, row, rows);
    file_.AddRows(rows.view());
    file_.Flush();
  }
  void Close() override {}
  std::int64_t RetainedBytes() const override { return 0; }

 private:
  const Schema& schema_;
  std::unique_ptr<RowEncoder> encoder_;
  FileWriter file_;
};

std::unique_ptr<ColumnarWriter> NewWriter(AppendingFile file, const Schema& schema,
                                          const Properties& properties) {
  return std::make_unique<BatchFileWriter>(std::move(file), schema, properties);
}

constexpr ColumnarFormat kFiles = {
    .has_magic = HasMagic,
    .schema_of = SchemaOfFile,
    .count_rows = CountRecords,
    .is_read_by_position = IsReadByPosition,
    .open_reader = OpenFile,
    .new_writer = NewWriter,
    .new_merger = NewMerger,
};

bool StartsWithMagic(const InputFile& file) {
  std::string head(kMagic.size(), '\0');
  file.ReadAt(0, head);
  return head == kMagic;
}

std::unique_ptr<BatchReader> OpenTableFile(const InputFile& file, const FileRead& read) {
  return OpenFile(file, read, Misfits::kBecomeNull);
}

std::unique_ptr<BlockWriter> NewBlockEncoder(const FileLayout& layout,
                                             std::string_view /*codec_suffix*/) {
  return std::make_unique<BlockEncoder>(MetadataOfNewFile(layout.properties));
}

std::unique_ptr<FileMerger> NewTableMerger(FileSystem& files, const FileLayout& /*layout*/) {
  return NewMerger(files);
}

constexpr BlockFormat kBlocks = {
    .name = "avro",
    .has_magic = StartsWithMagic,
    .estimate_rows = CountRecords,
    .open_reader = OpenTableFile,
    .new_writer = NewBlockEncoder,
    .new_merger = NewTableMerger,
};

}  // namespace

Properties MetadataOfNewFile(const Properties& properties) {
  const Codec codec = CodecNamed(FindProperty(properties, kOutputCodecProperty).value_or("null"));
  return {{kSchemaKey, FindProperty(properties, kSchemaLiteralProperty).value_or("")},
          {kCodecKey, std::string(CodecName(codec))},
          {kWriterZoneKey, FindProperty(properties, kWriterZoneKey).value_or("UTC")},
          {kProlepticKey, UsesHybridCalendar(HiveReleaseIn(properties)) ? "false" : "true"}};
}

}  // namespace avro

// Its files declare their columns, as columnar ones do, and hold rows in blocks.
constexpr FormatSpec kAvroSpec = {
    .format = FileFormat::kAvro,
    .name = "avro",
    .keywords = {"AVRO", "AVROFILE"},
    .serdes = {"org.apache.hadoop.hive.serde2.avro.AvroSerDe"},
    .input_format = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
    .output_format = "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
    .columnar = &avro::kFiles,
    .blocks = &avro::kBlocks,
    .new_encoder = avro::NewEncoder,
    .check_properties = avro::CheckProperties,
    .survives_widening = avro::SurvivesWidening,
    .is_import_choice = true,
    .takes_output_codec = false,
    .finds_columns_by_name = true,
};

}  // namespace forage
