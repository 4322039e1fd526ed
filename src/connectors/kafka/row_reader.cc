#include "connectors/kafka/row_reader.h"

#include <arrow/record_batch.h>

#include "connectors/kafka/message_pass.h"
#include "connectors/kafka/message_reader.h"
#include "formats/infer/record_builder.h"

namespace forage::kafka {
namespace {

// Another core has received these bytes.
void Prefetch(std::string_view value) {
  for (std::size_t at = 0; at < std::min<std::size_t>(value.size(), 256); at += 64)
    __builtin_prefetch(value.data() + at);
}

class RowReader : public MessageReader {
 public:
  explicit RowReader(RowPass& its_pass) : MessageReader(its_pass), parser_(pass.columns.format()) {
    ResetBuilders();
  }

 private:
  void ResetBuilders() {
    const TopicRequest& request = pass.request;
    fields_.emplace(pass.plan.fields, request.spelling);
    envelope_.emplace(pass.plan.envelope, request.address.topic, request.spelling.zone);
  }

  Messages Build(Messages messages, arrow::ArrayDataVector& arrays) override {
    const Messages built = Append(messages);
    if (built.empty()) return built;
    arrays = fields_->Finish()->column_data();
    envelope_->Finish(arrays);
    return built;
  }

  // As Build(), but the rows stay in the builders.
  Messages Append(Messages messages) {
    std::size_t at = 0;
    bool is_parsed = false;
    try {
      for (; at < messages.size() && !fields_->IsFull(); ++at, is_parsed = false) {
        if (at + 2 < messages.size()) Prefetch(*messages[at + 2].value());
        const TextValue& record = RecordOf(messages[at], parser_);
        is_parsed = true;
        fields_->Add(record);
        envelope_->Add(messages[at]);
      }
    } catch (const Error& error) {
      if (is_parsed) ResetBuilders();  // Some columns have a value too many.
      if (at > 0 && is_parsed) return Append(messages.first(at));
      if (at == 0) is_parsed ? RefuseMisfit(messages[0], error) : Refuse(messages[0], error);
    }
    return messages.first(at);
  }

  void RefuseMisfit(const Message& message, const Error& error) {
    if (pass.is_surveyed) return Refuse(message, error);
    if (!pass.columns.has_target_columns()) throw ColumnsOutgrown();
    try {
      pass.columns.CheckWouldFit(RecordOf(message, parser_));
      envelope_->Add(message);
    } catch (const Error& lasting) {
      ResetBuilders();
      return Refuse(message, lasting);
    }
    throw ColumnsOutgrown();
  }

  MessageParser parser_;
  std::optional<RecordBuilder> fields_;
  std::optional<EnvelopeBuilder> envelope_;
};

}  // namespace

std::unique_ptr<BatchReader> NewRowReader(RowPass& pass) {
  if (pass.request.format.kind == MessageKind::kAvro) return NewAvroReader(pass);
  return std::make_unique<RowReader>(pass);
}

}  // namespace forage::kafka
