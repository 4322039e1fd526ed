#include "formats/infer/record_builder.h"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "formats/json/json_line.h"
#include "formats/read/map_keys.h"
#include "types/arrow_form.h"

namespace forage {
namespace {

Error RepeatedKey(const TextValue& member, const ValuePlan& plan) {
  return Error({.place = "column " + plan.path,
                .cause = fmt::format("one object has the key {} twice", Quoted(member.key)),
                .fix = "keep one of them, or leave the column out with --columns"});
}

std::optional<std::size_t> LearnKey(std::string_view key, ValuePlan& plan) {
  const std::string name = LegalName(key);
  std::vector<std::string>& fields = plan.legal_field_names;
  if (fields.empty())
    std::ranges::transform(plan.type.field_names, std::back_inserter(fields), LegalName);
  const auto field = std::ranges::find(fields, name);
  std::optional<std::size_t> child;
  if (field != fields.end()) {
    child = field - fields.begin();
  } else if (plan.chosen_names.empty() || std::ranges::count(plan.chosen_names, name) > 0) {
    child = ValuePlan::kNoField;
  }
  if (plan.child_of_key.size() < 2 * kRecordFieldsMax) {  // Keys that are data have no end.
    plan.keys.Add(key);
    plan.child_of_key.push_back(child);
  }
  return child;
}

// Nothing for a member that is left out.
[[gnu::noinline]] std::optional<std::size_t> ChildFor(const TextValue& member, ValuePlan& plan) {
  const std::optional<std::size_t> known = plan.keys.Find(member.key);
  const auto child = known ? plan.child_of_key[*known] : LearnKey(member.key, plan);
  if (child != ValuePlan::kNoField) return child;
  if (member.kind == TextValue::Kind::kNull) return std::nullopt;
  if (plan.path.empty()) {
    throw Error({.cause = "the table has no column for the field " + Quoted(member.key),
                 .fix = "add one with ALTER TABLE, or leave the field out with --columns"});
  }
  throw Error({.place = "column " + plan.path,
               .cause = fmt::format("the type {} has no field {}", plan.type.ToString(),
                                    Quoted(member.key)),
               .fix = "add it with ALTER TABLE, or import into a new table"});
}

// kNoField for a member that is left out. Most stand where they did in the first record.
[[gnu::always_inline]] inline std::size_t ChildAt(std::size_t position, const TextValue& member,
                                                  ValuePlan& plan) {
  const std::vector<std::string>& keys = plan.keys.keys();
  if (position < keys.size() && IsSameKey(keys[position], member.key)) {
    const std::optional<std::size_t>& child = plan.child_of_key[position];
    if (!child || *child != ValuePlan::kNoField) return child.value_or(ValuePlan::kNoField);
  }
  return ChildFor(member, plan).value_or(ValuePlan::kNoField);
}

void SetRowValues(ValuePlan& plan) {
  plan.row_values = CountRowValues(plan.type);
  for (ValuePlan& child : plan.children) SetRowValues(child);
}

}  // namespace

std::size_t CountRowValues(const HiveType& type) {
  std::size_t count = 1;
  if (type.kind != TypeKind::kStruct) return count;
  for (const HiveType& field : type.children) count += CountRowValues(field);
  return count;
}

std::size_t BatchRowsFor(std::size_t row_values) {
  constexpr std::size_t kUsualValues = 1 << 18;
  constexpr std::size_t kValuesMax = 1 << 21;
  // With fewer, the fixed cost of each column would outweigh that of its values.
  constexpr std::size_t kWideRows = 512;
  return std::max<std::size_t>(
      std::clamp(row_values * kWideRows, kUsualValues, kValuesMax) / row_values, 1);
}

RecordBuilder::RecordBuilder(const RecordPlan& plan, const Spelling& spelling,
                             std::function<void()> before_large_batch)
    : plan_(plan.record),
      arrow_schema_(ArrowSchemaOf(plan.schema)),
      presences_(plan.schema.size()),
      before_large_batch_(std::move(before_large_batch)),
      scalars_(spelling) {
  for (const Column& column : plan.schema) columns_.emplace_back(column.type);
  SetRowValues(plan_);
}

void RecordBuilder::Add(const TextValue& record) {
  earlier_item_values_ = item_values_;
  const std::int64_t row = rows_++;
  std::size_t position = 0;
  record.ForEachItem([&](const TextValue& member) {
    const std::size_t child = ChildAt(position++, member, plan_);
    if (child == ValuePlan::kNoField) return;
    ValuePlan& plan = plan_.children[child];
    Presence& presence = presences_[child];
    if (std::exchange(presence.last_met, row) == row) throw RepeatedKey(member, plan);
    if (member.kind == TextValue::Kind::kNull) return;
    ColumnBuilder& column = columns_[child];
    if (presence.rows != row) presence.gaps.emplace_back(column.size(), row - presence.rows);
    presence.rows = row + 1;
    plan.type.IsNested() ? Append(member, plan, column) : scalars_.Append(member, plan, column);
  });
}

Batch RecordBuilder::Finish() {
  arrow::ArrayDataVector arrays(columns_.size());
  // The columns with no value share one array for each type.
  std::unordered_map<std::string_view, std::shared_ptr<arrow::ArrayData>> nulls;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    ColumnBuilder& column = columns_[i];
    Presence& presence = presences_[i];
    if (column.size() == 0) {
      const auto& type = arrow_schema_->field(static_cast<int>(i))->type();
      auto& shared = nulls[type->fingerprint()];
      if (!shared)
        shared = Unwrap(arrow::MakeArrayOfNull(type, rows_, arrow::system_memory_pool()))->data();
      arrays[i] = shared;
    } else {
      if (presence.rows != rows_) presence.gaps.emplace_back(column.size(), rows_ - presence.rows);
      arrays[i] = column.Finish();
      if (!presence.gaps.empty()) arrays[i] = WithNullGaps(*arrays[i], presence.gaps);
    }
    presence.gaps.clear();
    presence.rows = 0;
    presence.last_met = -1;
  }
  item_values_ = 0;
  return arrow::RecordBatch::Make(arrow_schema_, std::exchange(rows_, 0), std::move(arrays));
}

void RecordBuilder::CountItem(const ValuePlan& item) {
  constexpr std::size_t kLargeBatchValues = 2 * kItemValuesPerBatch;
  const bool was_large = item_values_ > kLargeBatchValues;
  item_values_ += item.row_values;
  if (item_values_ <= kLargeBatchValues) return;
  if (!was_large && before_large_batch_) before_large_batch_();
  if (item_values_ - earlier_item_values_ > kRecordValuesMax) {
    RefuseManyValues("column " + item.path,
                     "keep the column as JSON text with --type, or if its items are the records, "
                     "give their path with --records");
  }
}

void RecordBuilder::Append(const TextValue& value, ValuePlan& plan, ColumnBuilder& column) {
  if (value.kind == TextValue::Kind::kNull) return column.AppendNull();
  if (!plan.type.IsNested()) return scalars_.Append(value, plan, column);
  if (value.kind != TextValue::Kind::kCell) return AppendNested(value, plan, column);
  const std::string_view json = TypedText(value);
  if (json.empty()) return column.AppendNull();
  if (json[0] != '[' && json[0] != '{') throw Misfit(value, plan, "write nested values as JSON");
  AppendNested(cell_parser_.Parse(json)[0], plan, column);
}

void RecordBuilder::AppendNested(const TextValue& value, ValuePlan& plan, ColumnBuilder& column) {
  const TypeKind kind = plan.type.kind;
  if (value.kind !=
      (kind == TypeKind::kArray ? TextValue::Kind::kArray : TextValue::Kind::kObject)) {
    throw Misfit(value, plan, "make the column STRING, which keeps any JSON");
  }
  if (kind == TypeKind::kStruct) {
    AppendFields(value, plan, column);
  } else if (kind == TypeKind::kMap) {
    AppendEntries(value, plan, column);
  } else {
    value.ForEachItem([&](const TextValue& item) {
      CountItem(plan.children[0]);
      Append(item, plan.children[0], column.children()[0]);
    });
  }
  column.EndValue();
}

void RecordBuilder::AppendFields(const TextValue& object, ValuePlan& plan, ColumnBuilder& column) {
  const std::span<ColumnBuilder> fields = column.children();
  const std::int64_t row = column.size();
  std::size_t filled = 0;
  std::size_t position = 0;
  object.ForEachItem([&](const TextValue& member) {
    const std::size_t child = ChildAt(position++, member, plan);
    if (child == ValuePlan::kNoField) return;
    if (fields[child].size() > row) throw RepeatedKey(member, plan.children[child]);
    Append(member, plan.children[child], fields[child]);
    ++filled;
  });
  if (filled == fields.size()) return;
  for (ColumnBuilder& field : fields) {
    if (field.size() == row) field.AppendNull();
  }
}

void RecordBuilder::AppendEntries(const TextValue& object, ValuePlan& plan, ColumnBuilder& map) {
  DistinctKeys distinct(map.children()[0]);
  object.ForEachItem([&](const TextValue& member) {
    scalars_.Append({.kind = TextValue::Kind::kString, .text = member.key}, plan.children[0],
                    map.children()[0]);
    if (!distinct.KeepLast()) throw RepeatedKey(member, plan);
    CountItem(plan.children[1]);
    Append(member, plan.children[1], map.children()[1]);
  });
}

}  // namespace forage
