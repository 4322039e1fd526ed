#include "formats/text/delimited_values.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/map_keys.h"
#include "types/value_parse.h"

namespace forage {
namespace {

std::size_t SeparatorsNeeded(const HiveType& type) {
  std::size_t deepest = 0;
  for (const HiveType& child : type.children) deepest = std::max(deepest, SeparatorsNeeded(child));
  return deepest + (type.kind == TypeKind::kMap ? 2 : type.IsNested() ? 1 : 0);
}

constexpr int kNotBase64 = -1;
constexpr int kBase64Filler = -2;

// Both alphabets, as Apache's decoder takes them.
constexpr auto kBase64Values = [] {
  std::array<int, 256> values{};
  values.fill(kNotBase64);
  int next = 0;
  for (const char symbol :
       std::string_view("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")) {
    values[symbol] = next++;
  }
  values['-'] = values['+'];
  values['_'] = values['/'];
  for (const char symbol : std::string_view("= \t\r\n")) values[symbol] = kBase64Filler;
  return values;
}();

}  // namespace

// The parts of a field between separators that are not escaped.
class DelimitedValues::Items {
 public:
  Items(std::string_view field, const TextLayout& layout, std::size_t level)
      : rest_(field), separator_(layout.separators[level]), escape_(layout.escape) {}

  std::optional<std::string_view> Next() {
    if (ended_) return std::nullopt;
    std::size_t size = 0;
    while (size < rest_.size() && rest_[size] != separator_) size += rest_[size] == escape_ ? 2 : 1;
    const std::string_view item = rest_.substr(0, size);
    ended_ = size >= rest_.size();
    if (!ended_) rest_.remove_prefix(size + 1);
    return item;
  }

  std::optional<std::string_view> Rest() const {
    return ended_ ? std::nullopt : std::optional(rest_);
  }

 private:
  std::string_view rest_;
  char separator_;
  std::optional<char> escape_;
  bool ended_ = false;
};

DelimitedValues::DelimitedValues(const FileRead& read)
    : layout_(TextLayout::From(read.layout->properties)),
      timestamps_(*read.layout),
      repair_(read.met_invalid_text) {}

bool DelimitedValues::CanNest(const HiveType& type) const {
  return SeparatorsNeeded(type) < layout_.separators.size();
}

void DelimitedValues::CheckNesting(const Column& column) const {
  if (CanNest(column.type)) return;
  throw Error({.place = "column " + column.name,
               .cause = "its type nests too deeply for delimited text",
               .fix = "store the table as Parquet, ORC or JSON"});
}

void DelimitedValues::SplitRow(std::string_view row, std::size_t count,
                               std::vector<std::string_view>& fields) const {
  fields.clear();
  for (Items items(row, layout_, 0); fields.size() < count && items.Rest();) {
    const bool takes_rest = layout_.last_column_takes_rest && fields.size() + 1 == count;
    fields.push_back(takes_rest ? *items.Rest() : *items.Next());
  }
}

void DelimitedValues::AppendFields(std::span<const std::string_view> fields,
                                   std::span<const std::size_t> positions,
                                   std::span<ColumnBuilder> columns) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (positions[i] < fields.size()) {
      Append(fields[positions[i]], columns[i]);
    } else {
      columns[i].AppendNull();
    }
  }
}

void DelimitedValues::Append(std::string_view field, ColumnBuilder& column, std::size_t level) {
  const TypeKind kind = column.type().kind;
  if (field == layout_.null_text) return column.AppendNull();
  if (!column.type().IsNested()) {
    if (!AppendScalar(field, column)) column.AppendNull();
    return;
  }
  Items items(field, layout_, level);
  if (kind == TypeKind::kStruct) {
    for (ColumnBuilder& child : column.children()) {
      const bool takes_rest = layout_.last_column_takes_rest && &child == &column.children().back();
      if (const auto item = takes_rest ? items.Rest() : items.Next()) {
        Append(*item, child, level + 1);
      } else {
        child.AppendNull();
      }
    }
  } else if (kind == TypeKind::kArray && !field.empty()) {
    while (const auto item = items.Next()) Append(*item, column.children()[0], level + 1);
  } else if (!field.empty()) {
    AppendMap(field, column, level);
  }
  column.EndValue();
}

// An entry whose key is NULL, or was seen before, is dropped.
void DelimitedValues::AppendMap(std::string_view field, ColumnBuilder& column, std::size_t level) {
  ColumnBuilder& keys = column.children()[0];
  ColumnBuilder& values = column.children()[1];
  DistinctKeys distinct(keys);
  Items entries(field, layout_, level);
  while (const auto entry = entries.Next()) {
    Items halves(*entry, layout_, level + 1);
    const std::string_view key = *halves.Next();
    if (key == layout_.null_text || !AppendScalar(key, keys) || !distinct.KeepLast()) continue;
    if (const auto value = halves.Rest()) {
      Append(*value, values, level + 2);
    } else {
      values.AppendNull();
    }
  }
}

bool DelimitedValues::AppendScalar(std::string_view field, ColumnBuilder& column) {
  constexpr std::size_t kTimestampMinBytes = 8;
  const HiveType& type = column.type();
  if (type.IsText()) return AppendParsed(repair_.AsUtf8(Unescaped(field)), column);
  switch (type.kind) {
    case TypeKind::kBinary:
      AppendBase64OrBytes(field, column);
      return true;
    case TypeKind::kTimestamp: {
      const auto time = field.size() < kTimestampMinBytes ? std::nullopt : timestamps_.Parse(field);
      if (time) column.Append(time->ToNanos());
      return time.has_value();
    }
    case TypeKind::kDecimal:  // Unlike a cast, it takes no spaces around the number.
      return !field.empty() && field.front() > ' ' && field.back() > ' ' &&
             AppendParsed(field, column);
    default:
      return AppendParsed(field, column);
  }
}

std::string_view DelimitedValues::Unescaped(std::string_view field) {
  if (!layout_.escape || field.find(*layout_.escape) == std::string_view::npos) return field;
  char* const begin = unescaped_.Room(field.size());
  char* out = begin;
  for (std::size_t i = 0; i < field.size(); ++i) {
    char byte = field[i];
    if (byte == *layout_.escape && i + 1 < field.size()) {
      byte = field[++i];
      byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte;
    }
    *out++ = byte;
  }
  return {begin, out};
}

void AppendBase64OrBytes(std::string_view text, ColumnBuilder& column) {
  char* const begin = column.bytes().Room(text.size());
  char* out = begin;
  std::uint32_t bits = 0;
  int bit_count = 0;
  bool is_padded = false;
  for (const char symbol : text) {
    const int value = kBase64Values[static_cast<unsigned char>(symbol)];
    if (value == kNotBase64) return column.AppendBytes(text);
    is_padded = is_padded || symbol == '=';
    if (value == kBase64Filler || is_padded) continue;
    bits = bits << 6 | value;
    bit_count += 6;
    if (bit_count >= 8) *out++ = static_cast<char>(bits >> (bit_count -= 8));
  }
  if (out == begin) return column.AppendBytes(text);
  column.bytes().Keep(out);
  column.EndValue();
}

}  // namespace forage
