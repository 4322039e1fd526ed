#pragma once

#include <set>

#include "connectors/kafka/offset_range.h"
#include "connectors/kafka/topic_columns.h"

namespace forage::kafka {

// What the messages that parse have in their chosen fields. Fields beyond the most that a table
// may have are passed over, so that their messages will not fit.
ValueShape SurveyMessages(Client& client, const OffsetRange& range, const TopicColumns& columns,
                          const Spelling& spelling);

// The ids of the Avro messages' schemas. Past a limit far above real use, further ones are left
// out.
std::set<std::uint32_t> SurveySchemaIds(Client& client, const OffsetRange& range);

}  // namespace forage::kafka
