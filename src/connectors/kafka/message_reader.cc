#include "connectors/kafka/message_reader.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "formats/infer/record_builder.h"
#include "types/arrow_form.h"

namespace forage::kafka {

MessageReader::MessageReader(RowPass& its_pass)
    : pass(its_pass), schema_(ArrowSchemaOf(pass.plan.columns)) {
  std::size_t row_values = 1;
  for (const Column& column : pass.plan.columns) row_values += CountRowValues(column.type);
  rows_max_ = BatchRowsFor(row_values);
}

Batch MessageReader::Next() {
  while (!waiting_.empty() || Fetch()) {
    arrow::ArrayDataVector arrays;
    in_batch_ = Build(waiting_.first(std::min(rows_max_, waiting_.size())), arrays);
    waiting_ = waiting_.subspan(std::max<std::size_t>(in_batch_.size(), 1));
    if (!in_batch_.empty())
      return arrow::RecordBatch::Make(schema_, std::ssize(in_batch_), std::move(arrays));
  }
  return nullptr;
}

bool MessageReader::Fetch() {
  do {
    fetched_ = pass.messages.Next();
    if (fetched_.empty()) return false;
    pass.tombstones += static_cast<std::int64_t>(
        std::erase_if(fetched_, [](const Message& each) { return !each.value(); }));
  } while (fetched_.empty());
  waiting_ = fetched_;
  return true;
}

void MessageReader::Refuse(const Message& message, const Error& error) {
  if (pass.rejects) return pass.rejects->Add(message, error);
  const ErrorText& text = error.text();
  throw Error({text.place, text.cause,
               (text.fix.empty() ? "" : text.fix + "; or ") +
                   "keep such messages aside with --rejects TABLE"})
      .At(fmt::format("{}, partition {}, offset {}", pass.request.address.ToString(),
                      message.partition(), message.offset()));
}

}  // namespace forage::kafka
