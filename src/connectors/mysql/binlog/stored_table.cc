#include "connectors/mysql/binlog/stored_table.h"

#include <nlohmann/json.hpp>

#include <map>

namespace forage::binlog {

// NOLINTBEGIN(readability-identifier-naming): the library finds these by their names.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableName, database, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UniqueKey, name, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cascade, parent, on_delete, on_update, is_merge, places,
                                   leading_columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ColumnDefinition, name, type, length, scale,
                                                is_unsigned, is_zero_filled, charset, members,
                                                unknown_members, is_nullable, is_generated,
                                                is_auto_increment, default_kind, default_text,
                                                comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TableDefinition, columns, charset, key, has_unique_text,
                                   may_log_more_columns, unsupported)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AlteredTable, definition, old_names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shadow, name, table, has_triggers, may_refuse_rows, row_count)
// NOLINTEND(readability-identifier-naming)

namespace {

constexpr int kStoredVersion = 1;

// Most of a column's fields have their usual values, and are left out.
nlohmann::json CompactDefinition(const TableDefinition& definition) {
  static const nlohmann::json usual = ColumnDefinition();
  nlohmann::json json = definition;
  for (nlohmann::json& column : json["columns"]) {
    for (const auto& [field, value] : usual.items()) {
      if (column[field] == value) column.erase(field);
    }
  }
  return json;
}

}  // namespace

StoredTable StoredTable::Parse(const std::string& stored) try {
  const auto json = nlohmann::json::parse(stored);
  if (json.at("version") != kStoredVersion) {
    throw Error({.cause = "a newer forage has stored the definition of a synced table",
                 .fix = "upgrade forage"});
  }
  StoredTable table{
      .name = json.at("name"), .key = json.at("key"), .shard_column = json.at("shard_column")};
  for (const auto& column : json.at("columns")) {
    table.columns.push_back(
        {column.at(0), ParseHiveType(column.at(1).get<std::string>()), column.at(2)});
  }
  for (const auto& each : json.at("shards")) {
    Shard& shard = table.shards.emplace_back();
    shard.name = each.at("name");
    shard.definition = json.at("definitions").at(each.at("definition").get<std::size_t>());
    each.at("cascades").get_to(shard.cascades);
    if (each.contains("shadow")) shard.shadow = each["shadow"].get<Shadow>();
  }
  return table;
} catch (const nlohmann::json::exception& failure) {
  throw Error({.cause = std::string("the stored definition of a synced table is damaged: ") +
                        failure.what()});
}

LoggedTable StoredTable::Logged() const {
  nlohmann::json json = {
      {"version", kStoredVersion}, {"name", name}, {"key", key}, {"shard_column", shard_column}};
  for (const char* list : {"columns", "shards", "definitions"})
    json[list] = nlohmann::json::array();
  for (const Column& column : columns)
    json["columns"].push_back({column.name, column.type.ToString(), column.comment});
  std::map<nlohmann::json, std::size_t> numbers;  // Shards mostly share one definition.
  for (const Shard& shard : shards) {
    const auto [number, is_new] =
        numbers.emplace(CompactDefinition(shard.definition), numbers.size());
    if (is_new) json["definitions"].push_back(number->first);
    nlohmann::json each = {
        {"name", shard.name}, {"definition", number->second}, {"cascades", shard.cascades}};
    if (shard.shadow) each["shadow"] = *shard.shadow;
    json["shards"].push_back(std::move(each));
  }
  return {name, columns, key, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

}  // namespace forage::binlog
