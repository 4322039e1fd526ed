#include "connectors/hbase/load/row_intake.h"

#include <arrow/record_batch.h>
#include <endian.h>
#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "types/whole_number.h"

namespace forage::hbase {
namespace {

constexpr std::size_t kRankBytesMax = 16 << 10;

bool IsRanked(DuplicateRule rule) {
  return rule == DuplicateRule::kGreatest || rule == DuplicateRule::kLeast;
}

// A number that orders as the value does. NaN is the greatest, as in Hive.
Int128 RankNumber(const ColumnView& column, std::int64_t row) {
  if (column.type().IsFloating()) {
    const double value =
        column.kind() == TypeKind::kFloat ? column.Value<float>(row) : column.Value<double>(row);
    if (std::isnan(value)) return std::numeric_limits<std::int64_t>::max();
    const auto magnitude = std::bit_cast<std::int64_t>(std::abs(value));
    return value < 0 ? -magnitude : magnitude;
  }
  return WholeNumberAt(column, row);
}

// Bytes that order as the values do, of which none is the start of another.
void AppendRank(const ColumnView& column, std::int64_t row, ByteBuffer& out) {
  if (!column.type().IsText() && column.kind() != TypeKind::kBinary) {
    const Int128 number = RankNumber(column, row);
    out.AppendValue(htobe64(static_cast<std::uint64_t>(number >> 64) ^ 1ULL << 63));
    out.AppendValue(htobe64(static_cast<std::uint64_t>(number)));
    return;
  }
  if (column.Bytes(row).size() > kRankBytesMax) {
    throw Error(
        {.cause = "the value that picks among duplicates is over " + HumanBytes(kRankBytesMax),
         .fix = "pick by a shorter one"});
  }
  for (const char byte : column.Bytes(row)) {
    out.AppendValue(byte);
    if (byte == 0) out.AppendValue<char>(1);
  }
  out.AppendValue<std::uint16_t>(0);
}

}  // namespace

class RowIntake::Writer : public BatchWriter {
 public:
  explicit Writer(RowIntake& intake)
      : intake_(intake),
        load_(intake.load_),
        schema_(load_.mapping.schema),
        packer_(intake.new_packer_()),
        buffer_(intake.sorter_.NewBuffer()) {
    if (IsRanked(load_.duplicates)) schema_.push_back({"rank", load_.rank_type});
  }

  void Write(const Batch& batch, std::int64_t first_row) override {
    intake_.read_rows_ += batch->num_rows();
    const std::vector<ColumnView> columns = ViewColumns(schema_, *batch);
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      std::string_view key;
      std::string_view cells;
      try {
        key = packer_.Key(columns, row);
        cells = packer_.Pack(columns, row);
        if (cells.empty() && !load_.skips_empty_rows) {
          throw Error({.cause = "it has no value beside its key, and HBase cannot hold such a row",
                       .fix = load_.empty_row_fix});
        }
        BreakTie(columns.back(), row, first_row + row);
      } catch (const Error& error) {
        error.ThrowAt(key.empty() ? RowPlace(first_row + row) : "the row with key " + Quoted(key));
      }
      if (cells.empty() && load_.duplicates == DuplicateRule::kRefuse) {
        ++intake_.empty_rows_;
      } else {  // An empty row may yet win against one that has values.
        buffer_.Add(key, tie_break_.view(), cells);
      }
    }
  }

 private:
  // The winner sorts first.
  void BreakTie(const ColumnView& rank, std::int64_t row, std::uint64_t row_number) {
    if (load_.duplicates == DuplicateRule::kRefuse) return;
    tie_break_.Truncate(0);
    if (IsRanked(load_.duplicates)) {
      tie_break_.AppendValue(rank.IsNull(row));
      if (!rank.IsNull(row)) AppendRank(rank, row, tie_break_);
    }
    if (load_.duplicates == DuplicateRule::kGreatest) {
      for (char& byte : std::span(tie_break_.data(), tie_break_.size()).subspan(1))
        byte = static_cast<char>(~byte);
    }
    tie_break_.AppendValue(
        htobe64(load_.duplicates == DuplicateRule::kFirst ? row_number : ~row_number));
  }

  RowIntake& intake_;
  const HBaseLoad& load_;
  Schema schema_;
  RowPacker packer_;
  RowSorter::Buffer& buffer_;
  ByteBuffer tie_break_;
};

RowIntake::RowIntake(const HBaseLoad& load, std::function<RowPacker()> new_packer,
                     RowSorter& sorter)
    : load_(load), new_packer_(std::move(new_packer)), sorter_(sorter) {
  if (IsRanked(load.duplicates) &&
      (load.rank_type.IsNested() || load.rank_type.kind == TypeKind::kVoid)) {
    throw Error(
        {.cause = fmt::format("a {} cannot pick among duplicates", load.rank_type.ToString()),
         .fix = "pick by a number, a time or text"});
  }
}

std::unique_ptr<BatchWriter> RowIntake::NewWriter() { return std::make_unique<Writer>(*this); }

void RowIntake::Finish() {
  sorter_.Finish();
  if (load_.duplicates != DuplicateRule::kRefuse) empty_rows_ = sorter_.KeepFirstOfEachKey();
}

}  // namespace forage::hbase
