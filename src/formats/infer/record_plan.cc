#include "formats/infer/record_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"

namespace forage {
namespace {

// For a column's rows together with new values of the type `met`.
std::optional<HiveType> TypeForBoth(const HiveType& column, const HiveType& met) {
  if (column.kind == TypeKind::kDate && met.kind == TypeKind::kTimestamp) return met;
  if (!column.IsNumeric() || !met.IsNumeric() || column.IsFloating() || met.IsFloating())
    return std::nullopt;
  if (column.IsInteger() && met.IsInteger()) return met;
  const auto whole_digits = [](const HiveType& type) {
    constexpr int kBigIntDigits = 19;
    return type.IsInteger() ? kBigIntDigits : type.precision - type.scale;
  };
  const int scale = std::max(column.scale, met.scale);
  const int precision = std::max(whole_digits(column), whole_digits(met)) + scale;
  if (precision > kDecimalPrecisionMax) return std::nullopt;
  return HiveType::Decimal(precision, scale);
}

class RecordPlanner {
 public:
  RecordPlanner(const ColumnChoice& choice, const Spelling& spelling, bool is_stream = false)
      : choice_(choice), spelling_(spelling), is_stream_(is_stream) {}

  RecordPlan Plan(const ValueShape& records) {
    const std::vector<SourceKey> keys = records.Keys();
    const std::vector<std::string> names = NameColumns(keys, choice_.table);
    RecordPlan plan{.notes = choice_.Review(keys, names)};
    plan.record = StructOf(
        "", records, names,
        [&](const std::string& name, const ValueShape& shape) { return ColumnOf(name, shape); });
    const HiveType& type = plan.record.type;
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      plan.schema.push_back({type.field_names[i], type.children[i]});
    }
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::optional<std::size_t> column = plan.record.child_of_key[i];
      if (column && names[i] != LegalName(keys[i].text))
        plan.schema[*column].comment = CommentForKey(keys[i].text);
      if (!column && choice_.rejects_other_fields && choice_.IsChosen(names[i]))
        plan.record.child_of_key[i] = ValuePlan::kNoField;
    }
    constexpr std::size_t kNotesMax = 10;
    if (const std::size_t count = notes_.size(); count > kNotesMax + 1) {
      notes_.resize(kNotesMax);
      notes_.push_back(fmt::format("There are like notes on {} more columns.", count - kNotesMax));
    }
    plan.notes.insert(plan.notes.end(), notes_.begin(), notes_.end());
    return plan;
  }

  ColumnGrowth Grow(const ValueShape& records) {
    const std::vector<SourceKey> keys = records.Keys();
    const std::vector<std::string> names = NameColumns(keys, choice_.table);
    Schema columns = choice_.table;
    StructOf("", records, names, [&](const std::string& name, const ValueShape& shape) {
      if (!choice_.IsChosen(name)) return std::nullopt;
      const HiveType* asked = choice_.AskedType(name);
      if (const auto held = FindColumn(columns, name)) {
        HiveType& type = columns[*held].type;
        if (asked == nullptr) type = Grown(name, type, shape, true);
      } else if (asked != nullptr || shape.HasValues() || !choice_.names.empty()) {
        const std::string& key = keys[std::ranges::find(names, name) - names.begin()].text;
        columns.push_back({name, asked != nullptr ? *asked : Inferred(name, shape).type,
                           name == LegalName(key) ? "" : CommentForKey(key)});
      }
      return std::nullopt;
    });
    for (const Column& asked : choice_.asked) {
      if (!FindColumn(columns, LegalName(asked.name)) && !FindColumn(columns, asked.name))
        columns.push_back({LegalName(asked.name), asked.type});
    }
    return {columns, notes_};
  }

  RecordPlan PlanColumns(const ValueShape& known) const {
    RecordPlan plan{.record = {.type = {TypeKind::kStruct}}};
    ValuePlan& record = plan.record;
    for (const std::string& name : choice_.names) record.chosen_names.push_back(LegalName(name));
    const std::vector<std::string> names = NameColumns(known.Keys(), choice_.table);
    for (const Column& column : choice_.table) {
      if (!choice_.IsChosen(column.name)) continue;
      if (const std::string lead = CommentForKey(""); column.comment.starts_with(lead)) {
        const std::string key = column.comment.substr(lead.size());
        if (!record.keys.Find(key)) {
          record.keys.Add(key);
          record.child_of_key.emplace_back(plan.schema.size());
        }
      }
      ValueShape shape;
      for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == column.name) shape.Merge(known.fields()[i].shape);
      }
      const HiveType& type = *choice_.DeclaredType(column.name);
      plan.schema.push_back({column.name, type, column.comment});
      record.type.field_names.push_back(column.name);
      record.type.children.push_back(type);
      record.children.push_back(
          Declared(column.name, type, shape, choice_.AskedType(column.name) == nullptr));
    }
    return plan;
  }

 private:
  using FieldPlanner =
      std::function<std::optional<ValuePlan>(const std::string& name, const ValueShape& shape)>;

  static ValuePlan StructOf(const std::string& path, const ValueShape& objects,
                            const std::vector<std::string>& names, const FieldPlanner& plan_field) {
    KeyIndex distinct;
    std::vector<ValueShape> shapes;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (const auto known = distinct.Find(names[i])) {
        shapes[*known].Merge(objects.fields()[i].shape);
      } else {
        distinct.Add(names[i]);
        shapes.push_back(objects.fields()[i].shape);
      }
    }
    ValuePlan plan{.path = path, .type = {TypeKind::kStruct}};
    std::vector<std::optional<std::size_t>> child_of_name(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      std::optional<ValuePlan> child = plan_field(distinct.keys()[i], shapes[i]);
      if (!child) continue;
      child_of_name[i] = plan.children.size();
      plan.type.field_names.push_back(distinct.keys()[i]);
      plan.type.children.push_back(child->type);
      plan.children.push_back(std::move(*child));
    }
    for (const SourceKey& key : objects.Keys()) {
      plan.child_of_key.push_back(child_of_name[*distinct.Find(names[plan.keys.Add(key.text)])]);
    }
    return plan;
  }

  std::optional<ValuePlan> ColumnOf(const std::string& name, const ValueShape& shape) {
    if (!choice_.IsChosen(name)) return std::nullopt;
    if (const HiveType* type = choice_.DeclaredType(name)) {
      ValuePlan plan = Declared(name, *type, shape, choice_.AskedType(name) == nullptr);
      const auto wider = TypeForBoth(*type, shape.scalars().Decide(spelling_).type);
      if (wider && *wider != *type) plan.wider_type = wider->ToString();
      return plan;
    }
    if (choice_.table.empty()) return Inferred(name, shape);
    if (shape.HasValues())
      return choice_.rejects_other_fields ? std::nullopt : std::optional(Inferred(name, shape));
    notes_.push_back(fmt::format("The table has no column {}, and no record a value in it.", name));
    return std::nullopt;
  }

  // The shape still says in which order dates are written, and which keys are twins.
  ValuePlan Declared(const std::string& path, const HiveType& type, const ValueShape& shape,
                     bool is_strict) const {
    ValuePlan plan{path, type, is_stream_ ? spelling_.date_order : shape.scalars().Order(spelling_),
                   is_strict};
    if (type.kind != TypeKind::kStruct) {
      for (const HiveType& child : type.children) {
        plan.children.push_back(Declared(path, child, shape.Contents(), is_strict));
      }
      return plan;
    }
    Schema fields;
    for (const std::string& name : type.field_names) fields.push_back({name});
    std::vector<ValueShape> shapes(fields.size());
    const std::vector<SourceKey> keys = shape.Keys();
    const std::vector<std::string> names = NameColumns(keys, fields);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::optional<std::size_t> child = FindColumn(fields, names[i]);
      if (!child) continue;
      shapes[*child].Merge(shape.fields()[i].shape);
      plan.keys.Add(keys[i].text);
      plan.child_of_key.push_back(child);
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      plan.children.push_back(
          Declared(path + '.' + fields[i].name, type.children[i], shapes[i], is_strict));
    }
    return plan;
  }

  ValuePlan Inferred(const std::string& path, const ValueShape& shape) {
    if (shape.IsTooIntricate()) return Text(path, "it nests too deeply or widely, so stays JSON");
    if (!shape.HasArrays() && !shape.HasObjects()) {
      const ScalarShape::Verdict verdict = shape.scalars().Decide(spelling_);
      if (!verdict.why_text.empty()) return Text(path, verdict.why_text);
      const DateOrder order = shape.scalars().Order(spelling_);
      if (is_stream_ && order != spelling_.date_order)
        return Text(path, "later dates may not show if the day is first. Say so with --date-order");
      return {path, verdict.type, order};
    }
    if (shape.HasArrays() == shape.HasObjects() || !shape.scalars().IsEmpty()) {
      return Text(path, "it holds values of several types. Its arrays and objects stay JSON");
    }
    if (shape.HasObjects() && !shape.IsMap()) {
      return StructOf(path, shape, NameColumns(shape.Keys(), {}),
                      [&](const std::string& name, const ValueShape& field) {
                        return Inferred(path + '.' + name, field);
                      });
    }
    ValuePlan contents = Inferred(path, shape.Contents());
    ValuePlan plan{path, HiveType::Array(contents.type)};
    if (shape.HasObjects()) {
      plan.children.push_back({path, {TypeKind::kString}});
      plan.type = HiveType::Map({TypeKind::kString}, contents.type);
    }
    plan.children.push_back(std::move(contents));
    return plan;
  }

  HiveType Grown(const std::string& path, HiveType type, const ValueShape& shape, bool is_column) {
    // Hive reads no date of a text file as a timestamp, and only whole columns are converted.
    if (!type.IsNested())
      return type.kind == TypeKind::kDate && !is_column ? type : shape.scalars().Widened(type);
    if (type.kind != TypeKind::kStruct) {
      type.children.back() = Grown(path, type.children.back(), shape.Contents(), false);
      return type;
    }
    Schema fields;
    for (const std::string& name : type.field_names) fields.push_back({name});
    StructOf(path, shape, NameColumns(shape.Keys(), fields),
             [&](const std::string& name, const ValueShape& field) {
               if (const auto held = FindColumn(fields, name)) {
                 type.children[*held] =
                     Grown(path + '.' + name, type.children[*held], field, false);
               } else if (field.HasValues() && type.children.size() < kStructFieldsMax) {
                 type.field_names.push_back(name);
                 type.children.push_back(Inferred(path + '.' + name, field).type);
               }
               return std::nullopt;
             });
    return type;
  }

  ValuePlan Text(const std::string& path, std::string_view why) {
    notes_.push_back(fmt::format("Column {} is text: {}.", path, why));
    return {path, {TypeKind::kString}};
  }

  const ColumnChoice& choice_;
  const Spelling& spelling_;
  const bool is_stream_;
  std::vector<std::string> notes_;
};

}  // namespace

RecordPlan PlanRecords(const ValueShape& records, const ColumnChoice& choice,
                       const Spelling& spelling) {
  return RecordPlanner(choice, spelling).Plan(records);
}

ColumnGrowth GrowColumns(const ValueShape& records, const ColumnChoice& choice,
                         const Spelling& spelling) {
  return RecordPlanner(choice, spelling, true).Grow(records);
}

RecordPlan PlanForColumns(const ValueShape& known, const ColumnChoice& choice,
                          const Spelling& spelling) {
  return RecordPlanner(choice, spelling, true).PlanColumns(known);
}

}  // namespace forage
