#include "java/message.h"

#include <arrow/array/data.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

namespace forage::java {
namespace {

using enum TypeKind;

// In the order of Type.Kind in the worker.
constexpr std::array kWireKinds = {
    kVoid,      kBoolean,           kTinyInt,         kSmallInt, kInt,  kBigInt, kFloat,
    kDouble,    kDecimal,           kString,          kVarchar,  kChar, kBinary, kDate,
    kTimestamp, kIntervalYearMonth, kIntervalDayTime, kArray,    kMap,  kStruct};

bool HoldsBytes(const HiveType& type) { return type.IsText() || type.kind == kBinary; }
bool HasEnds(const HiveType& type) {
  return HoldsBytes(type) || type.kind == kArray || type.kind == kMap;
}

std::size_t WireWidthOf(const HiveType& type) {
  if (HasEnds(type)) return sizeof(std::int32_t);
  return type.kind == kBoolean ? 1 : FixedWidthOf(type.kind);
}

void CheckMessage(bool is_sound) {
  if (!is_sound) throw Error({.cause = "a message from the Java worker is damaged"});
}

template <typename Value>
void WriteEach(ByteBuffer& bytes, std::int64_t begin, std::int64_t end, const auto& value_of) {
  char* next = bytes.Room((end - begin) * sizeof(Value));
  for (std::int64_t row = begin; row < end; ++row, next += sizeof(Value)) {
    const auto value = static_cast<Value>(value_of(row));
    std::memcpy(next, &value, sizeof value);
  }
  bytes.Keep(next);
}

// Calls `use` with a zero of the integer type that has this many bytes, if there is one.
void WithIntegerOfWidth(std::size_t width, const auto& use) {
  if (width == 1) use(std::int8_t());
  if (width == 2) use(std::int16_t());
  if (width == 4) use(std::int32_t());
  if (width == 8) use(std::int64_t());
  if (width == 16) use(Int128());
}

}  // namespace

void MessageWriter::WriteText(std::string_view text) {
  WriteInt(static_cast<std::int32_t>(text.size()));
  bytes_.Append(text);
}

void MessageWriter::WriteTexts(const std::vector<std::string>& texts) {
  WriteInt(static_cast<std::int32_t>(texts.size()));
  for (const std::string& text : texts) WriteText(text);
}

void MessageWriter::WriteType(const HiveType& type) {
  const auto* const kind = std::ranges::find(kWireKinds, type.kind);
  if (kind == kWireKinds.end())
    throw Error({.cause = "a " + type.ToString() + " is not supported in Java"});
  WriteInt(static_cast<std::int32_t>(kind - kWireKinds.begin()));
  WriteInt(type.kind == kDecimal ? type.precision : type.length);
  WriteInt(type.scale);
  WriteInt(static_cast<std::int32_t>(type.children.size()));
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    WriteText(type.kind == kStruct ? type.field_names[i] : "");
    WriteType(type.children[i]);
  }
}

void MessageWriter::WriteColumn(const ColumnView& column, std::int64_t begin, std::int64_t end) {
  WriteInt(static_cast<std::int32_t>(end - begin));
  WriteEach<char>(bytes_, begin, end, [&](std::int64_t row) { return column.IsNull(row); });
  if (column.kind() == kBoolean) {
    WriteEach<char>(bytes_, begin, end, [&](std::int64_t row) { return column.Boolean(row); });
  } else if (!HasEnds(column.type())) {
    WithIntegerOfWidth(FixedWidthOf(column.kind()), [&]<typename Value>(Value /*zero*/) {
      WriteEach<Value>(bytes_, begin, end,
                       [&](std::int64_t row) { return column.Value<Value>(row); });
    });
  } else if (begin < end) {
    const std::int32_t first = column.Begin(begin);
    const std::int32_t last = column.End(end - 1);
    WriteEach<std::int32_t>(bytes_, begin, end,
                            [&](std::int64_t row) { return column.End(row) - first; });
    if (HoldsBytes(column.type()))
      bytes_.Append({column.Bytes(begin).data(), static_cast<std::size_t>(last - first)});
    begin = first;
    end = last;
  }
  for (const ColumnView& child : column.children()) WriteColumn(child, begin, end);
}

void MessageWriter::WriteColumn(ColumnBuilder& column) {
  const std::shared_ptr<arrow::ArrayData> values = column.Finish();
  WriteColumn(ColumnView(column.type(), *values), 0, values->length);
}

// A column where it lies in the message, with its sizes checked.
struct MessageReader::RawColumn {
  std::string_view nulls;
  std::string_view values;
  std::string_view bytes;
  std::vector<RawColumn> children;

  // Where the row's bytes or members begin.
  std::size_t Begin(std::size_t row) const {
    return row == 0 ? 0 : LoadUnaligned<std::uint32_t>(values.data() + (row - 1) * 4);
  }

  void AppendTo(ColumnBuilder& to, std::size_t begin, std::size_t end) const {
    const auto for_each_value = [&](const auto& append) {
      for (std::size_t row = begin; row < end; ++row)
        nulls[row] != 0 ? to.AppendNull() : append(row);
    };
    const HiveType& type = to.type();
    if (type.IsNested()) {
      for_each_value([&](std::size_t row) {
        const auto [first, last] =
            type.kind == kStruct ? std::pair(row, row + 1) : std::pair(Begin(row), Begin(row + 1));
        for (std::size_t i = 0; i < children.size(); ++i)
          children[i].AppendTo(to.children()[i], first, last);
        to.EndValue();
      });
    } else if (HoldsBytes(type)) {
      for_each_value([&](std::size_t row) {
        to.AppendBytes({bytes.data() + Begin(row), bytes.data() + Begin(row + 1)});
      });
    } else if (type.kind == kBoolean) {
      for_each_value([&](std::size_t row) { to.AppendBoolean(values[row] != 0); });
    } else if (type.kind == kVoid) {
      for_each_value([&](std::size_t /*row*/) { to.AppendNull(); });
    } else {
      WithIntegerOfWidth(FixedWidthOf(type.kind), [&]<typename Value>(Value /*zero*/) {
        for_each_value([&](std::size_t row) {
          to.Append(LoadUnaligned<Value>(values.data() + row * sizeof(Value)));
        });
      });
    }
  }
};

std::string_view MessageReader::Take(std::size_t count) {
  CheckMessage(count <= rest_.size());
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::int32_t MessageReader::ReadInt() { return LoadUnaligned<std::int32_t>(Take(4).data()); }

std::size_t MessageReader::ReadCount() {
  const std::int32_t count = ReadInt();
  CheckMessage(count >= 0);
  return count;
}

HiveType MessageReader::ReadType(int depth) {
  if (depth > kTypeNestingMax) throw Error({.cause = "a type from Java is nested too deeply"});
  const std::size_t number = ReadCount();
  CheckMessage(number < kWireKinds.size());
  HiveType type{.kind = kWireKinds[number]};
  (type.kind == kDecimal ? type.precision : type.length) = ReadInt();
  type.scale = ReadInt();
  for (std::size_t count = ReadCount(); count > 0; --count) {
    std::string name = ReadText();
    if (type.kind == kStruct) type.field_names.push_back(std::move(name));
    type.children.push_back(ReadType(depth + 1));
  }
  const std::size_t children = type.children.size();
  CheckMessage(type.kind == kStruct ? children > 0
                                    : children == (type.kind == kMap     ? 2U
                                                   : type.kind == kArray ? 1U
                                                                         : 0U));
  return type;
}

MessageReader::RawColumn MessageReader::TakeColumn(const HiveType& type) {
  RawColumn column{.nulls = Take(ReadCount())};
  const std::size_t rows = column.nulls.size();
  column.values = Take(rows * WireWidthOf(type));
  const bool has_ends = HasEnds(type);
  for (std::size_t row = 1; has_ends && row < rows; ++row)
    CheckMessage(column.Begin(row) <= column.Begin(row + 1));
  const std::size_t members = has_ends ? column.Begin(rows) : rows;
  if (HoldsBytes(type)) column.bytes = Take(members);
  if (type.IsText()) CheckMessage(IsValidUtf8(column.bytes));
  for (const HiveType& child : type.children) {
    CheckMessage(column.children.emplace_back(TakeColumn(child)).nulls.size() == members);
  }
  if (type.kind == kMap)
    CheckMessage(column.children[0].nulls.find_first_not_of('\0') == std::string_view::npos);
  return column;
}

void MessageReader::ReadColumn(ColumnBuilder& to) {
  const RawColumn column = TakeColumn(to.type());
  column.AppendTo(to, 0, column.nulls.size());
}

}  // namespace forage::java
