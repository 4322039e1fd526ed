#include "connectors/kafka/row_reader.h"

#include <arrow/record_batch.h>

#include <fmt/format.h>

#include <span>

#include "connectors/kafka/message_pass.h"
#include "formats/infer/record_builder.h"
#include "types/arrow_form.h"

namespace forage::kafka {
namespace {

using Messages = std::span<const Message>;

// Another core has received these bytes.
void Prefetch(std::string_view value) {
  for (std::size_t at = 0; at < std::min<std::size_t>(value.size(), 256); at += 64)
    __builtin_prefetch(value.data() + at);
}

class RowReader : public BatchReader {
 public:
  explicit RowReader(RowPass& pass)
      : pass_(pass), schema_(ArrowSchemaOf(pass.plan.columns)), parser_(pass.columns.format()) {
    ResetBuilders();
  }

  Batch Next() override {
    // Bounds a batch's memory where most of many columns are NULL.
    constexpr std::size_t kValuesMax = 1 << 18;
    const std::size_t rows_max = 1 + kValuesMax / (1 + pass_.plan.columns.size());
    while (!waiting_.empty() || Fetch()) {
      in_batch_ = Build(waiting_.first(std::min(rows_max, waiting_.size())));
      waiting_ = waiting_.subspan(std::max<std::size_t>(in_batch_.size(), 1));
      if (in_batch_.empty()) continue;
      arrow::ArrayDataVector arrays = fields_->Finish()->column_data();
      envelope_->Finish(arrays);
      return arrow::RecordBatch::Make(schema_, std::ssize(in_batch_), std::move(arrays));
    }
    return nullptr;
  }

  void Reject(std::int64_t row, const Error& error) override { Refuse(in_batch_[row], error); }

 private:
  // False at the end of the range.
  bool Fetch() {
    do {
      fetched_ = pass_.messages.Next();
      if (fetched_.empty()) return false;
      pass_.tombstones += static_cast<std::int64_t>(
          std::erase_if(fetched_, [](const Message& each) { return !each.value(); }));
    } while (fetched_.empty());
    waiting_ = fetched_;
    return true;
  }

  void ResetBuilders() {
    const TopicRequest& request = pass_.request;
    fields_.emplace(pass_.plan.fields, request.spelling);
    envelope_.emplace(pass_.plan.envelope, request.address.topic, request.spelling.zone);
  }

  // Returns the leading messages that became rows, which the builders then hold. If there is none,
  // the first message has been refused. So messages are refused in their order.
  Messages Build(Messages messages) {
    std::size_t at = 0;
    bool is_parsed = false;
    try {
      for (; at < messages.size(); ++at, is_parsed = false) {
        if (at + 2 < messages.size()) Prefetch(*messages[at + 2].value());
        const TextValue& record = RecordOf(messages[at], parser_);
        is_parsed = true;
        fields_->Add(record);
        envelope_->Add(messages[at]);
      }
    } catch (const Error& error) {
      if (is_parsed) ResetBuilders();  // Some columns have a value too many.
      if (at > 0 && is_parsed) return Build(messages.first(at));
      if (at == 0) is_parsed ? RefuseMisfit(messages[0], error) : Refuse(messages[0], error);
    }
    return messages.first(at);
  }

  void RefuseMisfit(const Message& message, const Error& error) {
    if (pass_.is_surveyed) return Refuse(message, error);
    if (!pass_.columns.has_target_columns()) throw ColumnsOutgrown();
    try {
      pass_.columns.CheckWouldFit(RecordOf(message, parser_));
      envelope_->Add(message);
    } catch (const Error& lasting) {
      ResetBuilders();
      return Refuse(message, lasting);
    }
    throw ColumnsOutgrown();
  }

  void Refuse(const Message& message, const Error& error) {
    if (pass_.rejects) return pass_.rejects->Add(message, error);
    const ErrorText& text = error.text();
    throw Error({text.place, text.cause,
                 (text.fix.empty() ? "" : text.fix + "; or ") +
                     "keep such messages aside with --rejects TABLE"})
        .At(fmt::format("{}, partition {}, offset {}", pass_.request.address.ToString(),
                        message.partition(), message.offset()));
  }

  RowPass& pass_;
  const std::shared_ptr<arrow::Schema> schema_;
  MessageParser parser_;
  std::optional<RecordBuilder> fields_;
  std::optional<EnvelopeBuilder> envelope_;
  std::vector<Message> fetched_;
  Messages waiting_;   // The end of fetched_.
  Messages in_batch_;  // Those of the last batch, one for each row.
};

}  // namespace

std::unique_ptr<BatchReader> NewRowReader(RowPass& pass) {
  return std::make_unique<RowReader>(pass);
}

}  // namespace forage::kafka
