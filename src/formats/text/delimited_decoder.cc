#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "base/text.h"
#include "formats/read/byte_finder.h"
#include "formats/read/line_blocks.h"
#include "formats/text/delimited_values.h"
#include "formats/text/text_format.h"
#include "types/value_parse.h"

namespace forage {
namespace {

static_assert(kMaskBytes <= kBlockPaddingBytes);

// Where each field of a block starts. Finding them all first lets each column be parsed in a loop
// of its own, and an unwanted one cost nothing more.
class FieldIndex {
 public:
  // Takes the lines that it indexes off the block.
  void Build(std::string_view& lines, std::int64_t rows_max, const TextLayout& layout) {
    text_ = lines.data();
    row_count_ = 0;
    row_fields_.resize(rows_max + kMaskBytes + 1);
    starts_.resize(std::max(starts_.size(), 2 * kMaskBytes));
    std::uint32_t fields = 0;
    std::uint32_t rows = 0;
    bool starts_escaped = false;
    for (std::size_t at = 0; at < lines.size() && rows < rows_max; at += kMaskBytes) {
      if (starts_.size() <= fields + kMaskBytes + 8) starts_.resize(2 * starts_.size());
      const std::size_t size = std::min(lines.size() - at, kMaskBytes);
      const std::uint64_t inside = ~std::uint64_t{0} >> (kMaskBytes - size);
      const std::uint64_t breaks = MaskOf(text_ + at, '\n') & inside;
      std::uint64_t ends = MaskOf(text_ + at, layout.separators[0]) & inside;
      if (layout.escape) {
        ends &= ~EscapedBytes(MaskOf(text_ + at, *layout.escape) & ~ends, starts_escaped);
      }
      ends |= breaks;
      std::uint32_t* const starts = starts_.data();
      std::uint32_t* const row_fields = row_fields_.data();
      for (; ends != 0; ends &= ends - 1) {
        const int bit = std::countr_zero(ends);
        starts[++fields] = static_cast<std::uint32_t>(at) + bit + 1;
        row_fields[rows + 1] = fields;
        rows += breaks >> bit & 1;
      }
    }
    row_count_ = rows;
    lines.remove_prefix(starts_[row_fields_[rows]]);
  }

  std::int64_t row_count() const { return row_count_; }

  // Calls `present` with each row's field, or `missing` where the line is too short.
  template <typename Present, typename Missing>
  void ForEach(std::size_t position, bool takes_rest, Present present, Missing missing) const {
    const std::uint32_t* const starts = starts_.data();
    const std::uint32_t* row = row_fields_.data();
    const char* const text = text_;
    for (const std::uint32_t* const end = row + row_count_; row != end; ++row) {
      const std::size_t field = row[0] + position;
      if (field >= row[1]) {
        missing();
      } else {
        const std::uint32_t next = starts[takes_rest ? row[1] : field + 1];
        present(std::string_view(text + starts[field], next - 1 - starts[field]));
      }
    }
  }

 private:
  // The bytes that follow an escape which is not itself escaped.
  static std::uint64_t EscapedBytes(std::uint64_t escapes, bool& starts_escaped) {
    std::uint64_t escaped = std::exchange(starts_escaped, false) ? 1 : 0;
    while ((escapes &= ~escaped) != 0) {
      const std::uint64_t first = escapes & -escapes;
      escapes ^= first;
      escaped |= first << 1;
      starts_escaped = first << 1 == 0;
    }
    return escaped;
  }

  const char* text_ = nullptr;
  std::int64_t row_count_ = 0;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> row_fields_;  // Each row's first entry of starts_.
};

// One to eight digits at once. It reads eight bytes, which a block's padding allows.
inline bool ParseEightDigits(std::string_view digits, std::uint64_t& number) {
  const char* const bytes = digits.data();
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t word = (LoadUnaligned<std::uint64_t>(bytes) ^ 0x3030303030303030)
                       << (64 - 8 * digits.size());
  if (((word | (word + 0x0606060606060606)) & 0xF0F0F0F0F0F0F0F0) != 0) return false;
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  number = (word * 10'000 + (word >> 32)) & 0xFFFFFFFF;
  return true;
}

// The usual form of an integer: a minus or none, and up to sixteen digits.
template <typename Integer>
inline bool AppendPlainInteger(std::string_view field, ColumnBuilder& column) {
  const bool negative = field.starts_with('-');
  field.remove_prefix(negative ? 1 : 0);
  if (field.empty() || field.size() > 16) return false;
  const std::size_t high_count = field.size() > 8 ? field.size() - 8 : 0;
  std::uint64_t high = 0;
  std::uint64_t low = 0;
  if ((high_count > 0 && !ParseEightDigits(field.substr(0, high_count), high)) ||
      !ParseEightDigits(field.substr(high_count), low)) {
    return false;
  }
  const std::uint64_t size = high * 100'000'000 + low;
  if (std::cmp_greater(size, std::numeric_limits<Integer>::max())) return false;
  column.Append(static_cast<Integer>(negative ? -size : size));
  return true;
}

inline bool AppendPlainString(std::string_view field, ColumnBuilder& column) {
  constexpr std::size_t kShortBytes = 32;  // A copy of fixed size needs no call.
  if (field.size() > kShortBytes) {
    column.AppendBytes(field);
    return true;
  }
  char* room = column.bytes().Room(kShortBytes);
  std::memcpy(room, field.data(), kShortBytes);
  column.bytes().Keep(room + field.size());
  column.Append(static_cast<std::int32_t>(column.bytes().size()));
  return true;
}

class DelimitedDecoder : public LineDecoder {
 public:
  DelimitedDecoder(const FileRead& read, ColumnPositions positions)
      : values_(read),
        positions_(std::move(positions)),
        last_position_(read.layout->columns.size() - 1) {
    for (const std::size_t position : positions_) {
      values_.CheckNesting(read.layout->columns[position]);
    }
  }

  void Decode(std::string_view& lines, std::int64_t rows_max, std::span<ColumnBuilder> columns,
              DecodedCounts& counts) override {
    const std::string_view before = lines;
    index_.Build(lines, rows_max, values_.layout());
    block_ = before.substr(0, before.size() - lines.size());
    is_utf8_.reset();
    for (std::size_t i = 0; i < columns.size(); ++i) DecodeColumn(positions_[i], columns[i]);
    counts = {index_.row_count(), index_.row_count()};
  }

  bool DecodeRecord(std::string_view record, std::span<ColumnBuilder> columns) override {
    values_.SplitRow(record, last_position_ + 1, record_fields_);
    values_.AppendFields(record_fields_, positions_, columns);
    return true;
  }

 private:
  void DecodeColumn(std::size_t position, ColumnBuilder& column) {
    const auto decode = [&](auto append_plain) { DecodeFields(position, column, append_plain); };
    const TypeKind kind = column.type().kind;
    const std::optional<char> escape = values_.layout().escape;
    if (kind == TypeKind::kInt) {
      decode([&](auto field) { return AppendPlainInteger<std::int32_t>(field, column); });
    } else if (kind == TypeKind::kBigInt) {
      decode([&](auto field) { return AppendPlainInteger<std::int64_t>(field, column); });
    } else if (kind == TypeKind::kString && FieldsAreUtf8()) {
      decode([&](auto field) {
        return (!escape || field.find(*escape) == field.npos) && AppendPlainString(field, column);
      });
    } else if (kind == TypeKind::kTimestamp && !values_.HasTimestampPatterns()) {
      decode([&](auto field) {
        const std::optional<Timestamp> time = ParseTimestamp(field);
        if (time) column.Append(time->ToNanos());
        return time.has_value();
      });
    } else {
      decode([](auto) { return false; });
    }
  }

  // `append_plain` takes the common forms of a value quickly, and leaves the rest to values_.
  template <typename AppendPlain>
  void DecodeFields(std::size_t position, ColumnBuilder& column, AppendPlain append_plain) {
    const std::string_view null_text = values_.layout().null_text;
    const char null_start = null_text.empty() ? '\0' : null_text[0];
    index_.ForEach(
        position, values_.layout().last_column_takes_rest && position == last_position_,
        [&](std::string_view field) {
          const bool may_be_null = field.empty() || (field[0] == null_start && field == null_text);
          if (may_be_null || !append_plain(field)) values_.Append(field, column);
        },
        [&] { column.AppendNull(); });
  }

  bool FieldsAreUtf8() {
    // A separator that is not ASCII can cut a character in two.
    if (!is_utf8_) is_utf8_ = (values_.layout().separators[0] & 0x80) == 0 && IsValidUtf8(block_);
    return *is_utf8_;
  }

  DelimitedValues values_;
  ColumnPositions positions_;
  std::size_t last_position_;
  FieldIndex index_;
  std::vector<std::string_view> record_fields_;
  std::string_view block_;
  std::optional<bool> is_utf8_;
};

}  // namespace

std::unique_ptr<LineDecoder> NewDelimitedDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<DelimitedDecoder>(read, std::move(positions));
}

}  // namespace forage
