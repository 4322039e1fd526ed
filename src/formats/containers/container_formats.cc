#include <utility>

#include "base/text.h"
#include "formats/binary/binary_format.h"
#include "formats/containers/container_tables.h"
#include "formats/containers/container_writer.h"
#include "formats/containers/writables.h"
#include "formats/text/text_encoder.h"
#include "formats/text/text_format.h"
#include "formats/write/row_rewriter.h"

namespace forage {
namespace {

constexpr std::string_view kSequenceFileOutputFormat =
    "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat";
constexpr std::string_view kRcFileOutputFormat = "org.apache.hadoop.hive.ql.io.RCFileOutputFormat";

// As in Hive, the key is an empty BytesWritable.
class SequenceEncoder : public RowRewriter {
 public:
  SequenceEncoder(std::unique_ptr<RowEncoder> lines, bool is_binary)
      : RowRewriter(std::move(lines)), is_binary_(is_binary) {}

 private:
  void Rewrite(std::string_view line, std::span<const ColumnView> /*columns*/, std::int64_t /*row*/,
               ByteBuffer& out) override {
    line.remove_suffix(1);
    AppendWithLength(out, [&] { AppendWritableBinary("", out); });
    AppendWithLength(
        out, [&] { is_binary_ ? AppendWritableBinary(line, out) : AppendWritableText(line, out); });
  }

  bool is_binary_;
};

class TextCellEncoder : public RowEncoder {
 public:
  explicit TextCellEncoder(std::unique_ptr<FieldEncoder> fields) : fields_(std::move(fields)) {}

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) override {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      AppendWithLength(out, [&] { fields_->EncodeAlone(columns, i, row, out); });
    }
  }

 private:
  std::unique_ptr<FieldEncoder> fields_;
};

std::unique_ptr<RowEncoder> NewTextCellEncoder(const Schema& schema, const Properties& properties,
                                               const EncoderOptions& options) {
  return std::make_unique<TextCellEncoder>(NewFieldEncoder(
      schema, properties,
      {.refuses_null_lookalikes = options.refuses_null_lookalikes, .keeps_line_breaks = true}));
}

std::unique_ptr<BlockWriter> NewRcWriter(const FileLayout& layout, std::string_view codec_suffix) {
  return std::make_unique<ContainerWriter>(
      ContainerHeader{.kind = ContainerKind::kRcFile,
                      .cell_count = layout.columns.size(),
                      .codec_class = std::string(ContainerCodecClass(codec_suffix))});
}

// Blocks are the default, since compressing each row alone is slow and saves little.
std::unique_ptr<BlockWriter> NewSequenceWriter(const FileLayout& layout,
                                               std::string_view codec_suffix) {
  const std::string type =
      ToUpper(FindProperty(layout.properties, kCompressionTypeSetting).value_or("BLOCK"));
  if (type == "NONE") codec_suffix = "";
  const bool is_binary = SpecOf(layout.format.Kind()).is_lazy_binary;
  return std::make_unique<ContainerWriter>(
      ContainerHeader{.key_class = std::string(kBytesWritable),
                      .value_class = std::string(is_binary ? kBytesWritable : kTextWritable),
                      .compresses_blocks = !codec_suffix.empty() && type != "RECORD",
                      .codec_class = std::string(ContainerCodecClass(codec_suffix))});
}

template <ContainerKind Kind>
bool HasContainerMagic(const InputFile& file) {
  return SniffContainer(file) == Kind;
}

template <ContainerKind Kind>
std::int64_t EstimateRowsOf(const InputFile& file) {
  return EstimateContainerRows(file, Kind);
}

constexpr BlockFormat kSequenceFiles = {
    .name = "sequencefile",
    .has_magic = HasContainerMagic<ContainerKind::kSequenceFile>,
    .estimate_rows = EstimateRowsOf<ContainerKind::kSequenceFile>,
    .open_reader = OpenSequenceTable,
    .new_writer = NewSequenceWriter,
    .new_merger = NewContainerMerger,
};

constexpr BlockFormat kRcFiles = {
    .name = "rcfile",
    .has_magic = HasContainerMagic<ContainerKind::kRcFile>,
    .estimate_rows = EstimateRowsOf<ContainerKind::kRcFile>,
    .open_reader = OpenRcTable,
    .new_writer = NewRcWriter,
    .new_merger = NewContainerMerger,
};

}  // namespace

constexpr FormatSpec kSequenceFileSpec = {
    .format = FileFormat::kSequenceFile,
    .name = "sequencefile",
    .keywords = {"SEQUENCEFILE"},
    .serdes = {kLazySimpleSerde},
    .input_format = kSequenceFileInputFormat,
    .output_format = kSequenceFileOutputFormat,
    .blocks = &kSequenceFiles,
    .new_decoder = NewDelimitedDecoder,
    .new_encoder = NewTextEncoder,
    .is_always_read_by_position = true,
};

constexpr FormatSpec kBinarySequenceFileSpec = {
    .format = FileFormat::kBinarySequenceFile,
    .name = "lazybinary",
    .serdes = {"org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe"},
    .input_format = kSequenceFileInputFormat,
    .output_format = kSequenceFileOutputFormat,
    .blocks = &kSequenceFiles,
    .new_decoder = NewBinaryRowDecoder,
    .new_encoder = NewBinaryRowEncoder,
    .survives_widening = BinarySurvivesWidening,
    .is_lazy_binary = true,
    .is_always_read_by_position = true,
};

constexpr FormatSpec kBinaryRcFileSpec = {
    .format = FileFormat::kBinaryRcFile,
    .name = "rcfile",
    .keywords = {"RCFILE"},
    .serdes = {"org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe"},
    .input_format = kRcFileInputFormat,
    .output_format = kRcFileOutputFormat,
    .blocks = &kRcFiles,
    .new_encoder = NewBinaryCellEncoder,
    .survives_widening = BinarySurvivesWidening,
    .is_lazy_binary = true,
    .is_always_read_by_position = true,
};

constexpr FormatSpec kTextRcFileSpec = {
    .format = FileFormat::kTextRcFile,
    .name = "rcfile",
    .serdes = {"org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"},
    .input_format = kRcFileInputFormat,
    .output_format = kRcFileOutputFormat,
    .blocks = &kRcFiles,
    .new_encoder = NewTextCellEncoder,
    .is_always_read_by_position = true,
};

std::unique_ptr<RowEncoder> NewSequenceEncoder(std::unique_ptr<RowEncoder> lines, bool is_binary) {
  return std::make_unique<SequenceEncoder>(std::move(lines), is_binary);
}

}  // namespace forage
