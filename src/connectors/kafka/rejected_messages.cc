#include "connectors/kafka/rejected_messages.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/text.h"
#include "types/arrow_form.h"

namespace forage::kafka {
namespace {

std::vector<EnvelopeColumn> WholeMessageColumns() {
  std::vector<EnvelopeColumn> columns = MetadataColumns();
  std::ranges::find(columns, MessagePart::kKey, &EnvelopeColumn::part)->column.type = {
      TypeKind::kBinary};
  columns.push_back({MessagePart::kValue, {"value", {TypeKind::kBinary}}});
  return columns;
}

}  // namespace

Schema RejectedMessages::Columns() {
  Schema schema;
  for (const EnvelopeColumn& each : WholeMessageColumns()) schema.push_back(each.column);
  schema.push_back({"error", {TypeKind::kString}});
  return schema;
}

RejectedMessages::RejectedMessages(const TopicRequest& request, BatchWriter& table)
    : columns_(WholeMessageColumns()),
      table_(table),
      messages_(columns_, request.address.topic, request.spelling.zone, true) {}

void RejectedMessages::Add(const Message& message, const Error& error) {
  constexpr std::size_t kHeldBytesMax = 1 << 20;
  const ErrorText& text = error.text();
  const std::string reason = Printable(Error({text.place, text.cause}).what());
  const std::lock_guard lock(mutex_);
  messages_.Add(message);
  errors_.AppendBytes(reason);
  held_bytes_ += reason.size() + message.value()->size() + message.key().value_or("").size();
  if (held_bytes_ > kHeldBytesMax) Flush();
}

void RejectedMessages::Flush() {
  const std::int64_t rows = errors_.size();
  if (rows == 0) return;
  arrow::ArrayDataVector arrays;
  messages_.Finish(arrays);
  arrays.push_back(errors_.Finish());
  table_.Write(arrow::RecordBatch::Make(ArrowSchemaOf(Columns()), rows, std::move(arrays)),
               written_ + 1);
  written_ += rows;
  held_bytes_ = 0;
}

}  // namespace forage::kafka
