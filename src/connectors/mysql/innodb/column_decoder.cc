#include "connectors/mysql/innodb/column_decoder.h"

#include <vector>

#include "connectors/mysql/innodb/binary_json.h"

namespace forage::innodb {

ColumnDecoder::ColumnDecoder(const StoredColumn& stored, const ZoneOffsets& zone,
                             OffPageReader& off_page)
    : stored_(stored),
      zone_(zone),
      off_page_(off_page),
      charset_(stored.charset == nullptr ? nullptr : OpenCharset(*stored.charset)) {}

template <typename Append>
void ColumnDecoder::ForEachValue(ColumnCells cells, ColumnBuilder& out, const Append& append) {
  for (std::size_t row = 0; row < cells.count; ++row) {
    const Cell& cell = cells.first[row * cells.stride];
    if (cell.state == Cell::State::kNull) {
      out.AppendNull();
    } else {
      append(off_page_.Value(cell));
    }
  }
}

void ColumnDecoder::Decode(ColumnCells cells, ColumnBuilder& out) {
  const auto each = [&](const auto& append) { ForEachValue(cells, out, append); };
  const auto each_text = [&](const auto& append) {
    each([&](std::string_view value) {
      append(value);
      out.EndValue();
    });
  };
  switch (stored_.form) {
    case StoredForm::kInteger:
      if (!stored_.declared.is_unsigned)
        return each([&](std::string_view value) { mysql::AppendInteger(ReadSigned(value), out); });
      [[fallthrough]];
    case StoredForm::kBits:
      return each([&](std::string_view value) { mysql::AppendInteger(ReadNumber(value), out); });
    case StoredForm::kYear:
      return each([&](std::string_view value) {
        mysql::AppendInteger(value[0] == 0 ? 0 : 1900 + Read8(value.data()), out);
      });
    case StoredForm::kFloat:
      return each([&](std::string_view value) { out.Append(LoadUnaligned<float>(value.data())); });
    case StoredForm::kDouble:
      return each([&](std::string_view value) { out.Append(LoadUnaligned<double>(value.data())); });
    case StoredForm::kDecimal:
      if (!out.type().IsText())
        return each(
            [&](std::string_view value) { out.Append(UnpackDecimal(value, stored_.decimal)); });
      return each_text([&](std::string_view value) {
        AppendDecimalText(value, stored_.decimal, stored_.declared.is_zero_filled, out.bytes());
      });
    case StoredForm::kDate:
    case StoredForm::kDateTime:
    case StoredForm::kTimestamp:
      return DecodeMoments(cells, out);
    case StoredForm::kTime:
      return each_text([&](std::string_view value) {
        AppendPackedTime(value, stored_.fraction_digits, out.bytes());
      });
    case StoredForm::kEnum:
    case StoredForm::kSet:
      return each_text(
          [&](std::string_view value) { AppendMembers(ReadNumber(value), out.bytes()); });
    case StoredForm::kJson:
      return each_text([&](std::string_view value) { AppendJsonText(value, out.bytes()); });
    case StoredForm::kPadded:
    case StoredForm::kVarying:
    case StoredForm::kLong:
      return DecodeStrings(cells, out);
  }
}

[[gnu::flatten]] void ColumnDecoder::DecodeMoments(ColumnCells cells, ColumnBuilder& out) {
  const auto each = [&](const auto& append) { ForEachValue(cells, out, append); };
  if (stored_.form == StoredForm::kTimestamp)
    return each([&](std::string_view value) { moments_.AppendTimestamp(value, zone_, out); });
  if (stored_.form == StoredForm::kDateTime)
    return each([&](std::string_view value) { moments_.AppendDateTime(value, out); });
  each([&](std::string_view value) {
    moments_.AppendDate(static_cast<int>(ReadSigned(value)), out);
  });
}

void ColumnDecoder::DecodeStrings(ColumnCells cells, ColumnBuilder& out) {
  const bool is_trimmed = stored_.form == StoredForm::kPadded && out.type().IsText();
  ByteBuffer& bytes = out.bytes();
  if (!charset_ && !is_trimmed) {
    return ForEachValue(cells, out, [&](std::string_view value) {
      if (value.size() > kSlackBytes) return out.AppendBytes(value);
      char* to = bytes.Room(kSlackBytes);
      std::memcpy(to, value.data(), kSlackBytes);
      bytes.Keep(to + value.size());
      out.Append(static_cast<std::int32_t>(bytes.size()));
    });
  }
  ForEachValue(cells, out, [&](std::string_view value) {
    const std::size_t start = bytes.size();
    AppendText(value, bytes);
    if (is_trimmed) bytes.Truncate(start + (bytes.view().substr(start).find_last_not_of(' ') + 1));
    out.EndValue();
  });
}

void ColumnDecoder::AppendText(std::string_view stored, ByteBuffer& out) {
  if (!charset_) return out.Append(stored);
  if (!charset_->AppendUtf8(stored, out)) throw mysql::NotTextError(stored);
}

void ColumnDecoder::AppendMembers(std::uint64_t value, ByteBuffer& out) {
  const std::vector<std::string>& members = stored_.declared.members;
  JoinMembers(value, stored_.form == StoredForm::kEnum, members.size(), out,
              [&](std::size_t member) { AppendText(members[member], out); });
}

}  // namespace forage::innodb
