#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/key_index.h"
#include "formats/json/json_format.h"
#include "formats/json/json_layout.h"
#include "formats/json/json_line.h"
#include "formats/json/json_scalars.h"
#include "formats/read/map_keys.h"

namespace forage {
namespace {

using JsonKind = JsonValue::Kind;

// Finds the members of an object, or the items of an array, that fill a row or a struct.
class JsonFieldFinder {
 public:
  JsonFieldFinder(const JsonLayout& layout, const std::vector<std::string>& names,
                  ColumnPositions positions)
      : layout_(layout), positions_(std::move(positions)) {
    for (std::size_t field = 0; field < positions_.size(); ++field) {
      fields_by_key_[layout.KeyOf(names[positions_[field]])].push_back(field);
    }
    // Hive calls a column this on its way into a table, and old files kept the name.
    for (std::size_t field = 0; field < positions_.size() && !layout.is_openx; ++field) {
      const std::string alias = fmt::format("_col{}", positions_[field]);
      if (std::ranges::find(names, alias) == names.end()) fields_by_key_[alias].push_back(field);
    }
  }

  // A value for each field, or null. Valid until the next call.
  const std::vector<const JsonValue*>& Find(const JsonValue& container) {
    found_.assign(positions_.size(), nullptr);
    std::size_t index = 0;
    container.ForEachItem([&](const JsonValue& item) {
      if (container.kind == JsonKind::kObject) {
        if (const auto* fields = FieldsOf(item.key, index)) {
          for (const std::size_t field : *fields) found_[field] = &item;
        }
      } else {
        for (std::size_t field = 0; field < positions_.size(); ++field) {
          if (positions_[field] == index) found_[field] = &item;
        }
      }
      ++index;
    });
    return found_;
  }

 private:
  using Fields = std::vector<std::size_t>;
  static constexpr std::size_t kRememberedKeysMax = 4096;

  // Rows mostly have the same keys in the same order, so each place remembers its last one.
  const Fields* FieldsOf(std::string_view key, std::size_t index) {
    index = std::min(index, kRememberedKeysMax);
    if (index == last_keys_.size()) {
      last_keys_.emplace_back(key, LookUp(key));
    } else if (!IsSameKey(last_keys_[index].first, key)) {
      last_keys_[index] = {std::string(key), LookUp(key)};
    }
    return last_keys_[index].second;
  }

  const Fields* LookUp(std::string_view key) const {
    auto entry = fields_by_key_.find(layout_.is_openx ? std::string(key) : ToLower(key));
    if (entry == fields_by_key_.end() && layout_.has_dots_in_keys) {
      entry = fields_by_key_.find(ReplaceAll(key, ".", "_"));
    }
    return entry == fields_by_key_.end() ? nullptr : &entry->second;
  }

  const JsonLayout& layout_;
  ColumnPositions positions_;
  std::unordered_map<std::string, Fields> fields_by_key_;
  std::vector<std::pair<std::string, const Fields*>> last_keys_;
  std::vector<const JsonValue*> found_;
};

// As OpenX shows an object in a string column: compact, with its numbers in quotes.
void AppendAsOpenXPrints(const JsonValue& value, ByteBuffer& out) {
  if (value.kind == JsonKind::kScalar) return AppendJsonLiteral(value.text, out);
  if (!value.IsContainer()) return out.Append(value.kind == JsonKind::kNull ? "null" : value.text);
  out.AppendValue(value.text.front());
  value.ForEachItem([&](const JsonValue& item) {
    if (&item != &value + 1) out.AppendValue(',');
    if (value.kind == JsonKind::kObject) {
      AppendJsonLiteral(item.key, out);
      out.AppendValue(':');
    }
    AppendAsOpenXPrints(item, out);
  });
  out.AppendValue(value.text.back());
}

std::vector<std::string> NamesAt(const Schema& columns, const ColumnPositions& positions) {
  std::vector<std::string> names;
  names.reserve(positions.size());
  for (const std::size_t position : positions) names.push_back(columns[position].name);
  return names;
}

class JsonDecoder : public SingleLineDecoder {
 public:
  JsonDecoder(const FileRead& read, ColumnPositions positions)
      : SingleLineDecoder(read),
        layout_(JsonLayout::From(read.layout->format.Kind(), read.layout->properties)),
        parser_({.is_lenient = layout_.is_openx,
                 .lowers_keys = layout_.is_openx && !layout_.is_case_sensitive}),
        scalars_(*read.layout, layout_.is_openx),
        names_(NamesAt(read.layout->columns, positions)),
        row_finder_(layout_, ColumnNames(read.layout->columns), std::move(positions)) {}

 private:
  bool IsRow(std::string_view line) const override {
    return layout_.is_openx || line.starts_with('{') || !Trim(line).empty();
  }

  void DecodeLine(std::string_view line, std::span<ColumnBuilder> columns) override {
    static constexpr JsonValue kNoRow;
    const JsonValue* row = ParseRow(line);
    const auto& values = row_finder_.Find(row != nullptr ? *row : kNoRow);
    for (column_ = 0; column_ < columns.size(); ++column_)
      Append(values[column_], columns[column_]);
  }

  // Null for a row of NULLs, which is what OpenX makes of a line that starts no object or array.
  const JsonValue* ParseRow(std::string_view line) {
    const std::string_view text = line.starts_with('{') ? line : Trim(line);
    if (!text.starts_with('{') && !(layout_.is_openx && text.starts_with('['))) {
      if (layout_.is_openx) return nullptr;
      throw Error({.cause = "it starts no JSON object: " + Quoted(line),
                   .fix = "put exactly one object on each line"});
    }
    const JsonValue* row = parser_.Parse(line);
    if (row != nullptr || layout_.ignores_malformed) return row;
    throw Error({.cause = fmt::format("malformed JSON at character {}, {}: {}",
                                      CountCharacters(line.substr(0, parser_.problem_offset())) + 1,
                                      parser_.problem(), Quoted(line)),
                 .fix = "put one whole object on each line" + std::string(OtherFix())});
  }

  std::string_view OtherFix() const {
    return layout_.is_openx
               ? ", or set the SerDe property 'ignore.malformed.json'='true' to read it as NULL"
               : "";
  }

  void Append(const JsonValue* value, ColumnBuilder& column) {
    if (value == nullptr || value->kind == JsonKind::kNull) return column.AppendNull();
    if (column.type().IsNested()) return AppendNested(*value, column);
    std::string_view text = value->text;
    if (value->IsContainer() && !column.type().IsText()) return Misfit(text, column);
    if (value->IsContainer() && layout_.is_openx) {
      printed_.Truncate(0);
      AppendAsOpenXPrints(*value, printed_);
      text = printed_.view();
    }
    const JsonScalars::Outcome outcome = scalars_.Append(text, column);
    if (outcome == JsonScalars::Outcome::kNull) column.AppendNull();
    if (outcome == JsonScalars::Outcome::kMisfit) Misfit(text, column);
  }

  void AppendNested(const JsonValue& value, ColumnBuilder& column) {
    const TypeKind kind = column.type().kind;
    if (layout_.is_openx && Trim(value.text).empty()) return column.AppendNull();
    if (kind == TypeKind::kArray && value.kind == JsonKind::kArray) {
      value.ForEachItem([&](const JsonValue& item) { Append(&item, column.children()[0]); });
    } else if (kind == TypeKind::kArray && layout_.is_openx) {
      Append(&value, column.children()[0]);
    } else if (kind == TypeKind::kMap && value.kind == JsonKind::kObject) {
      AppendEntries(value, column.children()[0], column.children()[1]);
    } else if (kind == TypeKind::kStruct &&
               (layout_.is_openx ? value.IsContainer() : value.kind == JsonKind::kObject)) {
      const auto& fields = FinderOf(column).Find(value);
      for (std::size_t i = 0; i < fields.size(); ++i) Append(fields[i], column.children()[i]);
    } else {
      return Misfit(value.text, column);
    }
    column.EndValue();
  }

  void AppendEntries(const JsonValue& object, ColumnBuilder& keys, ColumnBuilder& values) {
    DistinctKeys distinct(keys);
    object.ForEachItem([&](const JsonValue& member) {
      if (scalars_.Append(member.key, keys) != JsonScalars::Outcome::kAppended) {
        RefuseUnlessIgnored(member.key, keys.type());
      } else if (distinct.KeepLast()) {
        Append(&member, values);
      }
    });
  }

  JsonFieldFinder& FinderOf(const ColumnBuilder& column) {
    const auto known = struct_finders_.find(&column);
    if (known != struct_finders_.end()) return known->second;
    ColumnPositions all(column.type().children.size());
    std::iota(all.begin(), all.end(), 0);
    return struct_finders_.try_emplace(&column, layout_, column.type().field_names, std::move(all))
        .first->second;
  }

  void Misfit(std::string_view text, ColumnBuilder& column) const {
    RefuseUnlessIgnored(text, column.type());
    column.AppendNull();
  }

  void RefuseUnlessIgnored(std::string_view text, const HiveType& type) const {
    if (layout_.ignores_malformed) return;
    throw Error({.place = "column " + names_[column_],
                 .cause = fmt::format("{} cannot be read as {}", Quoted(text), type.ToString()),
                 .fix = "declare it as a string" + std::string(OtherFix())});
  }

  JsonLayout layout_;
  JsonLineParser parser_;
  JsonScalars scalars_;
  std::vector<std::string> names_;
  JsonFieldFinder row_finder_;
  std::unordered_map<const ColumnBuilder*, JsonFieldFinder> struct_finders_;
  std::size_t column_ = 0;
  ByteBuffer printed_;
};

}  // namespace

std::unique_ptr<LineDecoder> NewJsonDecoder(const FileRead& read, ColumnPositions positions) {
  return std::make_unique<JsonDecoder>(read, std::move(positions));
}

}  // namespace forage
