#include "formats/containers/sequence_text.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/containers/cell_reader.h"

namespace forage {
namespace {

std::string WritableAsText(const std::string& class_name, std::string_view bytes) {
  WritableInput in(bytes);
  if (class_name == kTextWritable) return std::string(in.Text());
  if (class_name == kBytesWritable) {
    std::vector<std::string> digits;
    for (const unsigned char byte : in.Binary()) digits.push_back(fmt::format("{:02x}", byte));
    return Join(digits, " ");
  }
  if (class_name == "org.apache.hadoop.io.NullWritable") return "(null)";
  if (class_name == "org.apache.hadoop.io.IntWritable") {
    return std::to_string(in.BigEndian<std::int32_t>());
  }
  if (class_name == "org.apache.hadoop.io.LongWritable") {
    return std::to_string(in.BigEndian<std::int64_t>());
  }
  throw Error({.cause = "showing the class " + Quoted(class_name) + " is not supported"});
}

class SequenceTextStream : public PiecewiseStream {
 public:
  explicit SequenceTextStream(const InputFile& file)
      : header_(ContainerHeader::Read(file, ContainerKind::kSequenceFile)),
        records_(CellReader::Open({file, header_, {0, 1}})) {}

 private:
  std::string_view NextPiece() override {
    constexpr std::size_t kPieceRows = 1024;
    lines_.clear();
    const std::size_t rows = records_->Next(kPieceRows);
    for (std::size_t row = 0; row < rows; ++row) {
      lines_ += WritableAsText(header_.key_class, records_->cells(0)[row]) + '\t' +
                WritableAsText(header_.value_class, records_->cells(1)[row]) + '\n';
    }
    return lines_;
  }

  ContainerHeader header_;
  std::unique_ptr<CellReader> records_;
  std::string lines_;
};

}  // namespace

std::unique_ptr<ByteStream> StreamSequenceText(const InputFile& file) {
  return std::make_unique<SequenceTextStream>(file);
}

}  // namespace forage
