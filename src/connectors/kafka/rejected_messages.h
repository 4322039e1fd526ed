#pragma once

#include <mutex>

#include "connectors/kafka/envelope.h"
#include "connectors/kafka/topic_request.h"
#include "types/stream.h"

namespace forage::kafka {

// The messages that could not become rows, on their way to a table of their own.
class RejectedMessages {
 public:
  // As InputFacts::reject_columns.
  static Schema Columns();

  RejectedMessages(const TopicRequest& request, BatchWriter& table);

  // Safe from any thread.
  void Add(const Message& message, const Error& error);
  // Call it after the last.
  void Flush();

 private:
  const std::vector<EnvelopeColumn> columns_;
  BatchWriter& table_;
  std::mutex mutex_;
  EnvelopeBuilder messages_;
  ColumnBuilder errors_{{TypeKind::kString}};
  std::size_t held_bytes_ = 0;
  std::int64_t written_ = 0;
};

}  // namespace forage::kafka
