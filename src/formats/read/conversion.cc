#include "formats/read/conversion.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "types/arrow_form.h"
#include "types/column_lookup.h"
#include "types/column_view.h"

namespace forage {
namespace {

std::optional<std::size_t> FindStoredName(const std::vector<std::string>& names,
                                          std::string_view name) {
  auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    found = std::ranges::find_if(names, [&](auto& other) { return EqualsIgnoreCase(other, name); });
  }
  return found == names.end() ? std::nullopt : std::optional<std::size_t>(found - names.begin());
}

std::int64_t CountLeaves(const HiveType& type) {
  std::int64_t count = 1;
  for (const HiveType& child : type.children) count += CountLeaves(child);
  return count;
}

std::shared_ptr<arrow::ArrayData> NullColumn(const HiveType& type, std::int64_t row_count) {
  ColumnBuilder column(type);
  for (std::int64_t row = 0; row < row_count; ++row) column.AppendNull();
  return column.Finish();
}

bool HoldsBytes(const HiveType& type) { return type.IsText() || type.kind == TypeKind::kBinary; }

// Parquet stores a map as such a list. Hive takes the first two fields for the key and the value.
bool IsListOfPairs(const HiveType& type) {
  return type.kind == TypeKind::kArray && type.children[0].kind == TypeKind::kStruct &&
         type.children[0].children.size() >= 2;
}

// The values lie end to end, so one check covers them if none starts inside a character.
bool AreAllUtf8(const ColumnView& column, std::int64_t row_count) {
  if (row_count == 0) return true;
  const char* const first = column.Bytes(0).data();
  const std::string_view all(first, column.End(row_count - 1));
  for (std::int64_t row = 0; row < row_count; ++row) {
    const std::string_view value = column.Bytes(row);
    if (!value.empty() && (value[0] & 0xC0) == 0x80) return false;
  }
  return IsValidUtf8(all);
}

// Whether each value of text or binary is already a value of the type.
bool KeepsBytes(const ColumnView& column, std::int64_t row_count, const HiveType& to) {
  if (!to.IsText()) return to.kind == TypeKind::kBinary;
  if (!AreAllUtf8(column, row_count)) return false;
  for (std::int64_t row = 0; to.kind != TypeKind::kString && row < row_count; ++row) {
    const std::string_view text = column.Bytes(row);
    if (std::ssize(text) > to.length && std::cmp_greater(CountCharacters(text), to.length)) {
      return false;
    }
    if (to.kind == TypeKind::kChar && text.ends_with(' ')) return false;
  }
  return true;
}

}  // namespace

bool AreUnnamed(const std::vector<std::string>& names) {
  return std::ranges::all_of(names, [](std::string_view name) {
    return name.starts_with("_col") && ParseInteger(name.substr(4));
  });
}

std::optional<std::size_t> FindStoredColumn(const std::vector<std::string>& stored_names,
                                            const WantedColumn& wanted, FieldMatch match) {
  if (match == FieldMatch::kByPosition) {
    return wanted.position < stored_names.size() ? std::optional(wanted.position) : std::nullopt;
  }
  const auto found = FindStoredName(stored_names, wanted.column.name);
  return found || wanted.former_name.empty() ? found
                                             : FindStoredName(stored_names, wanted.former_name);
}

std::vector<std::optional<std::size_t>> FindStoredColumns(
    const std::vector<std::string>& stored_names, const FileRead& read, FieldMatch match) {
  std::unordered_map<std::string_view, std::size_t> exact;
  ColumnLookup in_any_case;
  for (std::size_t i = 0; match == FieldMatch::kByName && i < stored_names.size(); ++i) {
    exact.emplace(stored_names[i], i);
    in_any_case.Add(stored_names[i]);
  }
  const auto find = [&](const std::string& name) {
    const auto found = exact.find(name);
    return found == exact.end() ? in_any_case.Find(name) : found->second;
  };
  std::vector<std::optional<std::size_t>> places;
  for (const WantedColumn& wanted : read.columns) {
    auto& place = places.emplace_back(match == FieldMatch::kByName
                                          ? find(wanted.column.name)
                                          : FindStoredColumn(stored_names, wanted, match));
    if (!place && !wanted.former_name.empty()) place = find(wanted.former_name);
  }
  return places;
}

StoredColumns::StoredColumns(const FileRead& read, FieldMatch match, Conversions rules)
    : read_(read),
      match_(match),
      converter_(rules, read.layout->timezone),
      repair_(read.met_invalid_text),
      builder_of_wanted_(read.columns.size()) {
  Schema schema;
  for (const WantedColumn& wanted : read.columns) schema.push_back(wanted.column);
  schema_ = ArrowSchemaOf(schema);
}

void StoredColumns::Add(std::size_t wanted_index, const HiveType& stored_type) {
  builder_of_wanted_[wanted_index] = builders_.size();
  builders_.emplace_back(stored_type);
}

std::int64_t StoredColumns::BatchRowsMax() const {
  constexpr std::int64_t kValuesMax = 1 << 18;
  constexpr std::int64_t kRowsMax = 8192;
  std::int64_t leaves = 1;
  for (const WantedColumn& wanted : read_.columns) leaves += CountLeaves(wanted.column.type);
  return std::clamp<std::int64_t>(kValuesMax / leaves, 1, kRowsMax);
}

std::int64_t StoredColumns::NextBatchRows() const {
  return std::min(next_batch_rows_, BatchRowsMax());
}

Batch StoredColumns::Finish(std::int64_t row_count) {
  arrow::ArrayDataVector stored;
  for (ColumnBuilder& builder : builders_) stored.push_back(builder.Finish());
  return Finish(row_count, stored);
}

Batch StoredColumns::Finish(std::int64_t row_count, std::span<const Array> stored) {
  arrow::ArrayDataVector arrays;
  for (std::size_t i = 0; i < read_.columns.size(); ++i) {
    const Column& column = read_.columns[i].column;
    if (!builder_of_wanted_[i]) {
      arrays.push_back(NullColumn(column.type, row_count));
      continue;
    }
    const std::size_t index = *builder_of_wanted_[i];
    try {
      arrays.push_back(Convert(builders_[index].type(), stored[index], column.type));
    } catch (const Error& error) {
      error.ThrowAt("column " + column.name);
    }
  }
  constexpr std::int64_t kBatchBytes = 8 << 20;
  Batch batch = arrow::RecordBatch::Make(schema_, row_count, std::move(arrays));
  next_batch_rows_ = 1 + kBatchBytes * row_count / (1 + arrow::util::TotalBufferSize(*batch));
  return batch;
}

StoredColumns::Array StoredColumns::Convert(const HiveType& from, Array array, const HiveType& to) {
  if (from == to) return array;
  if (array->GetNullCount() == array->length) return NullColumn(to, array->length);
  if (converter_.rules() == Conversions::kParquet && to.kind == TypeKind::kMap &&
      IsListOfPairs(from)) {
    if (array->child_data[0]->GetNullCount() > 0) throw Error({.cause = "a map's entry is NULL"});
    const std::vector<HiveType>& pair = from.children[0].children;
    return ConvertNested(HiveType::Map(pair[0], pair[1]), array, to);
  }
  if (from.IsNested() || to.IsNested() ? from.kind != to.kind : !converter_.CanConvert(from, to)) {
    throw Error(
        {.cause = fmt::format("the file holds {}, which cannot be read as {}",
                              ReplaceAll(from.ToString(), "binary", "string"), to.ToString()),
         .fix = "declare the column as the file has it, and cast it in the query"});
  }
  if (to.IsNested()) return ConvertNested(from, array, to);
  const bool keeps_bytes = HoldsBytes(from) && KeepsBytes({from, *array}, array->length, to);
  const bool keeps_digits = from.kind == TypeKind::kDecimal && to.kind == TypeKind::kDecimal &&
                            from.scale == to.scale && from.precision <= to.precision;
  if (!keeps_bytes && !keeps_digits) return ConvertScalars(from, array, to);
  array = array->Copy();
  array->type = ArrowTypeOf(to);
  return array;
}

// The offsets and the NULLs stay; only the children change.
StoredColumns::Array StoredColumns::ConvertNested(const HiveType& from, const Array& array,
                                                  const HiveType& to) {
  Array result = array->Copy();
  result->type = ArrowTypeOf(to);
  Array parent = result;
  if (to.kind == TypeKind::kMap) {
    parent = result->child_data[0] = array->child_data[0]->Copy();
    parent->type = result->type->field(0)->type();
  }
  const arrow::ArrayDataVector stored = std::exchange(parent->child_data, {});
  for (std::size_t i = 0; i < to.children.size(); ++i) {
    const std::optional<std::size_t> source =
        to.kind == TypeKind::kStruct
            ? FindStoredColumn(from.field_names, {i, {to.field_names[i]}}, match_)
            : i;
    parent->child_data.push_back(
        source ? Convert(from.children[*source], stored[*source], to.children[i])
               : NullColumn(to.children[i], array->length));
  }
  if (to.kind == TypeKind::kMap && parent->child_data[0]->GetNullCount() > 0) {
    throw Error({.cause = "a map's key is NULL, or does not fit " + to.children[0].ToString()});
  }
  return result;
}

StoredColumns::Array StoredColumns::ConvertScalars(const HiveType& from, const Array& array,
                                                   const HiveType& to) {
  const ColumnView values(from, *array);
  ColumnBuilder result(to);
  for (std::int64_t row = 0; row < array->length; ++row) {
    const bool appended =
        !values.IsNull(row) &&
        (HoldsBytes(from) ? converter_.AppendText(from, repair_.AsUtf8(values.Bytes(row)), result)
                          : converter_.AppendValue(values, row, result));
    if (!appended) result.AppendNull();
  }
  return result.Finish();
}

}  // namespace forage
