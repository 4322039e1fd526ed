#include "transfer/kafka/table_offsets.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/documents.h"
#include "connectors/kafka/address.h"
#include "warehouse/table_bookmark.h"

namespace forage {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TopicMark, identity, offsets, reading, field_names)

namespace {

constexpr int kOffsetsVersion = 1;

void SetPartitionOffset(TopicMark& mark, const std::string& text) {
  constexpr std::int64_t kPartitionsMax = 1'000'000;
  const std::vector<std::string> parts = Split(ToLower(text), ':');
  const std::int64_t partition = parts.size() == 2 ? ParseInteger(Trim(parts[0])).value_or(-1) : -1;
  const bool is_earliest = partition >= 0 && Trim(parts[1]) == "earliest";
  const std::int64_t offset = partition >= 0 ? ParseInteger(Trim(parts[1])).value_or(-1) : -1;
  if (partition >= kPartitionsMax || (offset < 0 && !is_earliest)) {
    throw UsageError({"--set " + Quoted(text), "this is not PARTITION:OFFSET",
                      "write it like 0:1500,2:earliest, or give only 'earliest'"});
  }
  if (partition >= std::ssize(mark.offsets)) {
    mark.offsets.resize(partition + 1, mark.identity.empty() ? kEarliestOffset : 0);
  }
  mark.offsets[partition] = is_earliest ? kEarliestOffset : offset;
}

}  // namespace

TableOffsets ReadOffsets(Warehouse& warehouse, const TableName& table) {
  const Path file = OffsetsFile(warehouse.store(), table);
  if (!warehouse.files().Exists(file)) return {};
  const auto unreadable = [&] {
    return Error({.place = warehouse.files().MachinePath(file),
                  .cause = "these offsets are damaged, or a newer forage wrote them",
                  .fix = "upgrade forage, or import again with --mode overwrite"});
  };
  try {
    const nlohmann::json document = nlohmann::json::parse(warehouse.files().ReadAll(file));
    if (document.at("version") != kOffsetsVersion) throw unreadable();
    const std::optional<Table> now = warehouse.catalog().FindTable(table);
    const std::string id = document.at("table_id");
    if (document.at("has_table") && !now) return {};
    if (!id.empty() && now && FindProperty(now->properties, kOffsetsIdProperty) != id) return {};
    return document.at("topics");
  } catch (const nlohmann::json::exception&) {
    throw unreadable();
  }
}

void StageOffsets(Warehouse& warehouse, Transaction& transaction, const TableName& name,
                  const TableOffsets& offsets, const std::optional<Table>& table) {
  const std::string id =
      table ? FindProperty(table->properties, kOffsetsIdProperty).value_or("") : "";
  const std::string text = DocumentText({{"version", kOffsetsVersion},
                                         {"has_table", table.has_value()},
                                         {"table_id", id},
                                         {"topics", offsets}});
  StageMark(warehouse.files(), transaction, OffsetsFile(warehouse.store(), name),
            [&](const Path& staged) { warehouse.files().Append(staged, text + '\n'); });
}

void SetOffsets(Warehouse& warehouse, const TableName& table, std::string topic,
                const std::string& value) {
  Transaction transaction(warehouse.store(), {TableResource(table)},
                          {.description = "forage bookmark"});
  TableOffsets offsets = ReadOffsets(warehouse, table);
  if (topic.empty() && offsets.size() != 1)
    throw UsageError({table.ToString(), "it is not filled from one topic", "name it with --topic"});
  if (topic.empty()) topic = offsets.begin()->first;
  kafka::CheckTopicName(topic);
  if (offsets.empty()) warehouse.catalog().GetTable(table);
  TopicMark& mark = offsets[topic];
  if (EqualsIgnoreCase(Trim(value), "earliest")) {
    mark.identity.clear();
    mark.offsets.clear();
  } else {
    for (const std::string& text : Split(value, ',')) SetPartitionOffset(mark, text);
  }
  const std::optional<Table> now = warehouse.catalog().FindTable(table);
  StageOffsets(warehouse, transaction, table, offsets, now);
  if (now) NoteIfEmptied(warehouse, transaction, *now);
  transaction.Commit();
}

}  // namespace forage
