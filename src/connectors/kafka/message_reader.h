#pragma once

#include <span>
#include <vector>

#include "connectors/kafka/row_reader.h"

namespace forage::kafka {

using Messages = std::span<const Message>;

// What the readers of every format share: fetching messages, and refusing them in their order.
class MessageReader : public BatchReader {
 public:
  explicit MessageReader(RowPass& its_pass);

  Batch Next() final;
  void Reject(std::int64_t row, const Error& error) final { Refuse(in_batch_[row], error); }

 protected:
  // Returns the leading messages that became rows, and puts their columns in `arrays`. If there is
  // none, the first message has been refused.
  virtual Messages Build(Messages messages, arrow::ArrayDataVector& arrays) = 0;

  void Refuse(const Message& message, const Error& error);

  RowPass& pass;

 private:
  // False at the end of the range.
  bool Fetch();

  const std::shared_ptr<arrow::Schema> schema_;
  std::size_t rows_max_ = 0;  // Of a batch.
  std::vector<Message> fetched_;
  Messages waiting_;   // The end of fetched_.
  Messages in_batch_;  // Those of the last batch, one for each row.
};

std::unique_ptr<BatchReader> NewAvroReader(RowPass& pass);

}  // namespace forage::kafka
