#include "transfer/sync/new_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "iceberg/format/schema.h"

namespace forage {
namespace {

std::string NameAfter(const ColumnRenames& renames, const std::string& name) {
  const auto found = renames.find(ToLower(name));
  return found == renames.end() ? ToLower(name) : found->second;
}

bool FilesCanBeReadAs(const Column& before, const Column& after) {
  int last_id = 0;
  const iceberg::Type from = iceberg::NewField(before, last_id).type;
  const iceberg::Type to = iceberg::NewField(after, last_id).type;
  return before.type == after.type || iceberg::CanPromote(from, to);
}

}  // namespace

bool KeepsColumns(const LoggedTable& before, const LogEvent& altered) {
  const std::optional<ColumnRenames> renames = RenamesOf(before, altered);
  return renames && renames->empty() && before.columns == altered.definition.columns;
}

std::optional<ColumnRenames> RenamesOf(const LoggedTable& before, const LogEvent& altered) {
  const LoggedTable& after = altered.definition;
  ColumnRenames renames;
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    const std::string name = ToLower(after.columns[i].name);
    const std::string old_name = ToLower(altered.old_names.at(i));
    if (name == old_name) continue;
    if (FindColumn(before.columns, name)) return std::nullopt;
    if (!old_name.empty()) renames[old_name] = name;
  }
  const auto renamed = [&](const std::string& name) { return NameAfter(renames, name); };
  if (!std::ranges::equal(before.key, after.key, {}, renamed, ToLower)) return std::nullopt;
  return renames;
}

std::optional<Table> WithNewColumns(const Table& copy, const Schema& source,
                                    const ColumnRenames& renames, const ImportShape& shape,
                                    const Settings& settings) {
  Table fresh;
  try {
    fresh = NewImportTable(copy.name, copy.location, source, shape, settings);
  } catch (const Error&) {
    return std::nullopt;  // The reload says what is wrong.
  }
  if (!IsIceberg(copy)) {
    const auto shown = [](const Column& column) { return std::tie(column.name, column.type); };
    const bool is_same = std::ranges::equal(AllColumns(copy), AllColumns(fresh), {}, shown, shown);
    return is_same ? std::optional(copy) : std::nullopt;
  }
  for (const Column& column : copy.columns) {
    const auto index = FindColumn(fresh.columns, NameAfter(renames, column.name));
    if (index && !FilesCanBeReadAs(column, fresh.columns[*index])) return std::nullopt;
  }
  Table after = copy;
  after.columns = fresh.columns;
  after.partitioning = fresh.partitioning;
  return after;
}

std::string ColumnChangesText(const Table& before, const Table& after,
                              const ColumnRenames& renames) {
  std::vector<std::string> changes;
  std::vector<bool> is_old(after.columns.size());
  for (const Column& column : before.columns) {
    const auto index = FindColumn(after.columns, NameAfter(renames, column.name));
    if (!index) {
      changes.push_back("dropped " + column.name);
      continue;
    }
    is_old[*index] = true;
    const Column& now = after.columns[*index];
    if (now.name != column.name)
      changes.push_back(fmt::format("renamed {} to {}", column.name, now.name));
    if (now.type != column.type)
      changes.push_back(fmt::format("widened {} to {}", now.name, now.type.ToString()));
  }
  for (std::size_t i = 0; i < is_old.size(); ++i) {
    if (!is_old[i]) changes.push_back("added " + after.columns[i].name);
  }
  return Join(changes, ", ");
}

}  // namespace forage
