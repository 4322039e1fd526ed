#pragma once

#include <atomic>
#include <memory>

#include "connectors/kafka/offset_range.h"
#include "connectors/kafka/range_reader.h"
#include "connectors/kafka/rejected_messages.h"
#include "connectors/kafka/topic_columns.h"

namespace forage::kafka {

// What the readers of one pass share.
struct RowPass {
  RowPass(const TopicRequest& its_request, const TopicColumns& its_columns, RowPlan its_plan,
          bool surveyed, Client& client, const OffsetRange& range)
      : request(its_request),
        columns(its_columns),
        plan(std::move(its_plan)),
        is_surveyed(surveyed),
        messages(client, range.from, range.to) {}

  const TopicRequest& request;
  const TopicColumns& columns;
  const RowPlan plan;
  const bool is_surveyed;  // If so, the plan is final. Otherwise a reader may find it outgrown.
  RangeReader messages;
  std::optional<RejectedMessages> rejects;  // With none, a message that cannot become a row throws.
  std::atomic<std::int64_t> tombstones = 0;
};

// One per thread. It parses each message once, straight into columns.
std::unique_ptr<BatchReader> NewRowReader(RowPass& pass);

}  // namespace forage::kafka
