#include "connectors/kafka/topic_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/infer/record_builder.h"
#include "types/projection.h"

namespace forage::kafka {

TopicColumns::TopicColumns(const TopicRequest& request, const TargetFacts& target,
                           const Schema& wanted, const std::vector<std::string>& field_names)
    : request_(request),
      target_(target),
      wanted_(wanted),
      format_(request.format),
      choice_{wanted, request.types, request.columns} {
  ChooseEnvelope();
  if (format_.kind == MessageKind::kDelimited) {
    choice_.names = format_.field_names =
        field_names.empty() ? ColumnNames(choice_.table) : field_names;
    if (format_.field_names.empty()) {
      throw UsageError({request.address.ToString(), "delimited messages have no header",
                        "name their fields with --columns, or make the table with CREATE TABLE"});
    }
  }
  if (format_.kind == MessageKind::kRaw) return;
  for (std::string& name : choice_.names) name = std::string(AvoidingMetadataNames(name));
}

void TopicColumns::ChooseEnvelope() {
  for (const std::string& name : request_.metadata_columns) {
    AddToEnvelope(*std::ranges::find(MetadataColumns(), name,
                                     [](const EnvelopeColumn& each) { return each.column.name; }));
  }
  for (const EnvelopeColumn& each : MetadataColumns()) {
    const std::string& name = each.column.name;
    const bool is_added = std::ranges::count(request_.metadata_columns, name) > 0;
    if (!is_added && choice_.DeclaredType(name) != nullptr) AddToEnvelope(each);
  }
  if (format_.kind != MessageKind::kRaw) return;
  const std::string name = !choice_.names.empty()      ? ToLower(choice_.names[0])
                           : choice_.table.size() == 1 ? choice_.table[0].name
                                                       : "value";
  AddToEnvelope({MessagePart::kValue, {name, {TypeKind::kString}}});
  std::rotate(envelope_.begin(), envelope_.end() - 1, envelope_.end());
}

void TopicColumns::AddToEnvelope(EnvelopeColumn column) {
  const std::string name = column.column.name;
  HiveType& type = column.column.type;
  const HiveType* declared = choice_.DeclaredType(name);
  if (declared != nullptr && declared->kind == TypeKind::kBinary && type.IsText()) type = *declared;
  if (const HiveType* asked = choice_.AskedType(name); asked != nullptr && *asked != type) {
    throw UsageError({"--type " + name, "it is " + type.ToString(),
                      "for another type, make the table with CREATE TABLE"});
  }
  for (Schema* columns : {&choice_.table, &choice_.asked})
    std::erase_if(*columns, [&](const Column& each) { return LegalName(each.name) == name; });
  envelope_.push_back(std::move(column));
}

ColumnChoice TopicColumns::ChoiceFor(const ValueShape& known,
                                     std::vector<std::string>& notes) const {
  ColumnChoice choice = choice_;
  if (has_target_columns() && !target_.may_grow) return choice;
  ColumnGrowth growth = GrowColumns(known, choice_, request_.spelling);
  notes.insert(notes.end(), growth.notes.begin(), growth.notes.end());
  for (std::size_t i = 0; i < growth.columns.size(); ++i) {
    const Column& column = growth.columns[i];
    // Folders would have to be renamed.
    if (HasName(target_.partition_columns, column.name)) continue;
    if (i < choice_.table.size()) {
      choice.table[i] = column;
    } else if (choice.table.size() < kRecordFieldsMax) {
      choice.table.push_back(column);
    }
  }
  return choice;
}

void TopicColumns::CheckWouldFit(const TextValue& record) const {
  ValueShape shape;
  shape.AddRecord(record, request_.spelling);
  std::vector<std::string> notes;
  RecordBuilder(PlanForColumns(shape, ChoiceFor(shape, notes), request_.spelling),
                request_.spelling)
      .Add(record);
}

RowPlan TopicColumns::Plan(const ValueShape& known) const {
  RowPlan plan;
  plan.envelope = envelope_;
  if (!has_target_columns() && !known.HasObjects() && format_.kind != MessageKind::kRaw)
    return plan;

  const ColumnChoice choice = ChoiceFor(known, plan.notes);
  plan.fields = PlanForColumns(known, choice, request_.spelling);
  plan.columns = plan.fields.schema;
  plan.grown = choice.table;
  Complete(plan);
  return plan;
}

RowPlan TopicColumns::PlanAvro(const SchemasById& schemas) const {
  RowPlan plan{.avro = PlanAvroColumns(schemas, choice_, !has_target_columns() || target_.may_grow,
                                       target_.partition_columns),
               .envelope = envelope_};
  const auto has_record = [](const auto& entry) {
    return std::ranges::count(entry.second.records, avro::Step::Action::kRecord,
                              &avro::Step::action) > 0;
  };
  if (!has_target_columns() && std::ranges::none_of(plan.avro.readings, has_record)) return plan;
  plan.columns = plan.avro.columns;
  plan.grown = plan.avro.grown;
  Complete(plan);
  return plan;
}

void TopicColumns::Complete(RowPlan& plan) const {
  for (const EnvelopeColumn& each : envelope_) {
    plan.columns.push_back(each.column);
    if (!FindColumn(wanted_, each.column.name)) plan.grown.push_back(each.column);
  }
  if (plan.columns.empty()) {
    throw Error({request_.address.ToString(), "its messages have no fields to make columns of",
                 "check --columns, or make the table with CREATE TABLE"});
  }
  for (const std::string& name : choice_.names) {
    if (!has_target_columns() && !FindColumn(plan.columns, LegalName(name)))
      plan.notes.push_back(fmt::format("No message has had the field {} yet.", Quoted(name)));
  }
}

}  // namespace forage::kafka
