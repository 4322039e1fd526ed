#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "types/value_parse.h"

namespace forage {
namespace {

// Whether reading the text as a number has rounded it, or cut off its fraction.
bool WasRounded(const std::string& text, const std::string& value) {
  constexpr int kPrecision = 38;
  constexpr int kScale = 18;
  return text != value &&
         (ParseDouble(text) != ParseDouble(value) ||
          ParseDecimal(text, kPrecision, kScale) != ParseDecimal(value, kPrecision, kScale));
}

// The folders keep their names, so each value must mean the same under the new type, and no two
// partitions may become one.
void CheckValuesSurvive(const SessionState& session, const Table& table, std::size_t column,
                        const HiveType& old_type, const hiveql::Position& at) {
  const HiveType& type = table.partition_columns[column].type;
  std::map<PartitionValues, std::string> names;
  for (PartitionValues& values : session.catalog.ListPartitionValues(table.name)) {
    const std::string name = PartitionName(table.partition_columns, values);
    const std::optional<std::string> value = NormalPartitionValue(type, values[column]);
    // A CHAR's padding is no part of its value, but a string would show it.
    const std::optional<std::string> meant = old_type.kind == TypeKind::kChar
                                                 ? NormalPartitionValue(old_type, values[column])
                                                 : values[column];
    if (!value || (type.IsText() ? value != meant : WasRounded(values[column], *value))) {
      throw ErrorAt(at, fmt::format("{} cannot hold the partition {}", type.ToString(), name),
                    "rename or drop that partition first");
    }
    values[column] = *value;
    if (const auto [other, is_new] = names.emplace(std::move(values), name); !is_new) {
      throw ErrorAt(at, fmt::format("the partitions {} and {} would be one", other->second, name),
                    "move the rows of one into the other first");
    }
  }
}

}  // namespace

void Execute(SessionState& session, const hiveql::AlterPartitionColumn& alter) {
  Transaction transaction = session.BeginOn(alter.name);
  Table table = session.GetPartitionedTable(alter.name);
  const std::size_t column = PartitionColumnOf(table, {alter.position, alter.column.name});
  const HiveType old_type = std::exchange(table.partition_columns[column], alter.column).type;
  CheckTableDefinition(table);
  if (alter.column.type != old_type)
    CheckValuesSurvive(session, table, column, old_type, alter.position);
  transaction.Change(PutTable{table});
  transaction.Commit();
  session.Report("Altered " + ShownName(table.name));
}

}  // namespace forage
