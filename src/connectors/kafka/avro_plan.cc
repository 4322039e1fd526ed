#include "connectors/kafka/avro_plan.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/kafka/envelope.h"
#include "formats/infer/value_shape.h"
#include "types/exact_conversion.h"
#include "types/projection.h"
#include "types/struct_fields.h"

namespace forage::kafka {
namespace {

std::vector<const avro::Node*> BranchesOf(const avro::Node& schema) {
  if (schema.kind != avro::Kind::kUnion) return {&schema};
  std::vector<const avro::Node*> branches(schema.children.size());
  std::ranges::transform(schema.children, branches.begin(), &avro::NodePtr::get);
  return branches;
}

// The type to decode values of the type `given` into, on their way to a column of another.
HiveType DecodedType(HiveType column, const HiveType& given) {
  if (column.IsNested() && column.kind == given.kind) {
    for (std::size_t i = 0; i < column.children.size(); ++i) {
      const std::optional<std::size_t> at =
          column.kind == TypeKind::kStruct ? FindStructField(given, column.field_names[i]) : i;
      if (at) column.children[i] = DecodedType(column.children[i], given.children[*at]);
    }
    return column;
  }
  const bool is_direct = avro::CommonType(column, given) == column;
  return avro::WithPlainText(!is_direct && MayConvert(given, column) ? given : column);
}

class AvroPlanner {
 public:
  AvroPlanner(const ColumnChoice& choice, bool may_grow) : choice_(choice), may_grow_(may_grow) {
    for (const Column& column : choice.table) {
      if (choice.IsChosen(column.name)) AddColumn(column);
    }
  }

  void Learn(const avro::Node& record) {
    std::vector<std::string>& names = names_[&record] = ColumnNamesOf(record);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (choice_.IsChosen(names[i])) LearnField(names[i], record.fields[i]);
    }
  }

  AvroPlan Plan(const std::vector<std::string>& fixed) {
    for (const Column& asked : choice_.asked) {
      const std::string name = LegalName(asked.name);
      if (may_grow_ && !places_.contains(name) && choice_.IsChosen(name))
        AddColumn({name, asked.type});
    }
    AvroPlan plan{.grown = choice_.table};
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Column column = columns_[i];
      const HiveType given = given_[i].value_or(column.type);
      const auto in_table = FindColumn(choice_.table, column.name);
      const HiveType* asked = choice_.AskedType(column.name);
      if (asked != nullptr && !in_table) column.type = *asked;
      if (asked == nullptr && may_grow_ && !HasName(fixed, column.name))
        column.type = avro::CommonType(column.type, given).value_or(column.type);
      (in_table ? plan.grown[*in_table] : plan.grown.emplace_back()) = column;
      plan.decoded.push_back({column.name, DecodedType(column.type, given)});
      plan.columns.push_back(std::move(column));
    }
    return plan;
  }

  avro::Step Resolve(const avro::Node& record, const Schema& decoded) const {
    const std::vector<std::string>& names = names_.at(&record);
    HiveType target{TypeKind::kStruct};
    for (const Column& column : decoded) {
      target.field_names.push_back(column.name);
      target.children.push_back(column.type);
    }
    avro::FieldSources sources(decoded.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (places_.contains(names[i])) sources[places_.at(names[i])] = i;
    }
    avro::Step step =
        ResolveRecord(record, nullptr, sources,
                      {.refuses_other_fields = true, .needs_logical_types = true}, target);
    for (std::size_t i = 0; i < names.size(); ++i) {
      avro::Step& field = step.children[i];
      if (!choice_.IsChosen(names[i])) field.action = avro::Step::Action::kSkip;
      if (field.action == avro::Step::Action::kSkipNull && unreadable_.contains(&record.fields[i]))
        field.refusal = unreadable_.at(&record.fields[i]);
    }
    return step;
  }

 private:
  // A renamed field goes on filling the column of its alias.
  std::vector<std::string> ColumnNamesOf(const avro::Node& record) const {
    std::vector<SourceKey> keys;
    keys.reserve(record.fields.size());
    for (const avro::Field& field : record.fields)
      keys.push_back({std::string(AvoidingMetadataNames(field.name)), true});
    std::vector<std::string> names = NameColumns(keys, choice_.table);
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (const std::string& alias : record.fields[i].aliases) {
        const std::string former = LegalName(alias);
        if (!places_.contains(names[i]) && places_.contains(former) && !HasName(names, former))
          names[i] = former;
      }
    }
    return names;
  }

  void AddColumn(Column column) {
    places_.emplace(column.name, columns_.size());
    columns_.push_back(std::move(column));
    given_.emplace_back();
  }

  // Where two schemas disagree, the first stands, and the other's values are refused.
  void LearnField(const std::string& name, const avro::Field& field) {
    HiveType type;
    try {
      type = HiveTypeOf(*field.type, avro::Mapping::kSpecification);
    } catch (const Error& error) {
      unreadable_[&field] = error.text().cause;
      return;
    }
    if (!places_.contains(name)) {
      if (!may_grow_ || columns_.size() == kRecordFieldsMax) return;
      AddColumn({name, type});
    }
    std::optional<HiveType>& given = given_[places_.at(name)];
    given = given ? avro::CommonType(*given, type).value_or(*given) : type;
  }

  const ColumnChoice& choice_;
  const bool may_grow_;
  Schema columns_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::optional<HiveType>> given_;  // For each column, the type of the schemas' values.
  std::map<const avro::Node*, std::vector<std::string>> names_;  // The column of each field.
  std::map<const avro::Field*, std::string> unreadable_;
};

}  // namespace

AvroPlan PlanAvroColumns(const SchemasById& schemas, const ColumnChoice& choice, bool may_grow,
                         const std::vector<std::string>& fixed) {
  AvroPlanner planner(choice, may_grow);
  for (const auto& [id, source] : schemas) {
    if (!source.schema) continue;
    for (const avro::Node* branch : BranchesOf(*source.schema)) {
      if (branch->kind == avro::Kind::kRecord) planner.Learn(*branch);
    }
  }
  AvroPlan plan = planner.Plan(fixed);
  for (const auto& [id, source] : schemas) {
    AvroPlan::Reading& reading = plan.readings[id] = {source};
    if (!source.schema) continue;
    for (const avro::Node* branch : BranchesOf(*source.schema)) {
      reading.records.push_back(branch->kind == avro::Kind::kRecord
                                    ? planner.Resolve(*branch, plan.decoded)
                                    : avro::Step{.type = branch});
    }
  }
  return plan;
}

}  // namespace forage::kafka
