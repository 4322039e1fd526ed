#pragma once

#include "connectors/interface/input.h"
#include "connectors/kafka/avro_plan.h"
#include "connectors/kafka/envelope.h"
#include "connectors/kafka/topic_request.h"
#include "formats/infer/record_plan.h"

namespace forage::kafka {

// How one commit's messages become rows.
struct RowPlan {
  RecordPlan fields;
  AvroPlan avro;  // In place of `fields`.
  std::vector<EnvelopeColumn> envelope;
  // The fields' columns, then the envelope's. Empty while no message has said what they are.
  Schema columns;
  Schema grown;  // As SourceDefinition::grown_columns.
  std::vector<std::string> notes;
};

// The columns that a topic fills, and how they follow the messages.
class TopicColumns {
 public:
  // `wanted` is as in Read::Start(). `field_names` are those of delimited messages, if the user has
  // ever named them. The request and the target must outlive it.
  TopicColumns(const TopicRequest& request, const TargetFacts& target, const Schema& wanted,
               const std::vector<std::string>& field_names);

  // Otherwise the target is new, or takes any columns, as HBase does.
  bool has_target_columns() const { return !wanted_.empty(); }
  const MessageFormat& format() const { return format_; }
  bool IsChosen(std::string_view field) const { return choice_.IsChosen(std::string(field)); }

  // For records of this shape, and any others that its columns hold.
  RowPlan Plan(const ValueShape& known) const;
  // For Avro messages of these schemas.
  RowPlan PlanAvro(const SchemasById& schemas) const;
  // Throws unless a plan that knew of this record would take it. Safe from any thread.
  void CheckWouldFit(const TextValue& record) const;

 private:
  void ChooseEnvelope();
  void AddToEnvelope(EnvelopeColumn column);
  // Adds the envelope to a plan that has the fields' columns.
  void Complete(RowPlan& plan) const;
  // With the target's field columns as they would be for these records.
  ColumnChoice ChoiceFor(const ValueShape& known, std::vector<std::string>& notes) const;

  const TopicRequest& request_;
  const TargetFacts& target_;
  const Schema wanted_;
  MessageFormat format_;
  ColumnChoice choice_;  // Its table has the columns that fields fill.
  std::vector<EnvelopeColumn> envelope_;
};

}  // namespace forage::kafka
