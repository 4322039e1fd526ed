#include "connectors/hbase/store/table_lifecycle.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "connectors/hbase/store/mapped_table.h"

namespace forage::hbase {
namespace {

// Since Hive 3, scripts write a managed table in HBase as an external one with this flag.
bool OwnsRows(const Table& table) {
  return table.kind == TableKind::kManaged || HasFlag(table, "external.table.purge");
}

bool WasCreatedFor(const Table& table, const TableDescription& found) {
  const auto owner = found.attributes.find(kHBaseOwnerProperty);
  return owner != found.attributes.end() &&
         FindProperty(table.properties, kHBaseOwnerProperty) == owner->second;
}

void DropIfCreatedFor(Client& client, const Table& table) {
  const auto found = client.Describe(NameInHBase(table));
  if (found && WasCreatedFor(table, *found)) client.Drop(found->name);
}

void CheckFamilies(const Table& table, const TableDescription& found) {
  std::vector<std::string> names;
  names.reserve(found.families.size());
  for (const Family& family : found.families) names.push_back(family.name);
  for (const std::string& family : MappingOf(table).families) {
    if (std::ranges::count(names, family) > 0) continue;
    throw Error({.cause = fmt::format("HBase's table {} has no column family {}",
                                      found.name.ToString(), Quoted(family)),
                 .fix = fmt::format("in {}, use its families: {}", kMappingProperty,
                                    Printable(Join(names, ", ")))});
  }
}

Error ExistsInHBase(const TableName& name) {
  return Error({.cause = "HBase already has a table " + name.ToString(),
                .fix = fmt::format("map it with CREATE EXTERNAL TABLE, or give another {}",
                                   kHBaseNameProperty)});
}

TableDescription NewDescription(const Table& table, const HBaseTarget& target) {
  TableDescription description{.name = NameInHBase(table), .attributes = target.attributes};
  const std::string compression(CompressionName(CompressionOf(table)));
  for (const std::string& family : MappingOf(table).families) {
    description.families.push_back(
        {family, {{kCompressionProperty, compression}, {"BLOOMFILTER", "ROW"}}});
  }
  return description;
}

void MapExistingTable(const StoreContext& context, const Table& table, bool is_filled,
                      const TableDescription& found) {
  if (table.kind == TableKind::kManaged) throw ExistsInHBase(found.name);
  if (is_filled) {
    throw Error({.cause = "HBase already has a table " + found.name.ToString(),
                 .fix = "create the table first, then INSERT into it"});
  }
  CheckFamilies(table, found);
  for (const char* name : {kSplitKeysProperty, kCompressionProperty}) {
    if (!PropertyInAnyCase(table, name)) continue;
    context.warn(fmt::format("{} has no effect, as HBase's table exists", name));
  }
}

// Nothing if HBase's table should go with the definition.
std::optional<std::string> ReasonToSpare(const StoreContext& context, const Table& table) {
  if (table.properties.contains(kHBaseOwnerProperty)) {
    std::optional<TableDescription> found;
    try {
      found = Client(context.settings).Describe(NameInHBase(table));
    } catch (const Error& error) {
      if (error.ExitCode() != 1) throw;
      throw Error({error.text().place, error.text().cause,
                   fmt::format("to drop only the definition, first run ALTER TABLE {} SET "
                               "TBLPROPERTIES ('EXTERNAL'='TRUE', 'external.table.purge'='false')",
                               ShownName(table.name))});
    }
    if (!found) {
      return fmt::format("the HBase in use has no table {}, so only the definition is dropped",
                         Printable(HBaseNameOf(table)));
    }
    if (WasCreatedFor(table, *found)) return std::nullopt;
  }
  return fmt::format("HBase's table {} stays, as forage did not create it for {}",
                     Printable(HBaseNameOf(table)), ShownName(table.name));
}

void DropInHBase(const StoreContext& context, const std::vector<Table>& tables) {
  for (auto table = tables.begin(); table != tables.end(); ++table) {
    try {
      Client client(context.settings);
      DropIfCreatedFor(client, *table);
    } catch (const Error& error) {
      std::vector<std::string> left;
      std::transform(table, tables.end(), std::back_inserter(left), HBaseNameOf);
      throw CommitUnknown(
          {.cause = fmt::format("the definition is dropped, but HBase may still have {}: {}",
                                Join(left, ", "), error.text().cause),
           .fix = "disable and drop that in HBase's shell"});
    }
  }
}

}  // namespace

void CreateInHBase(const StoreContext& context, Table& table, bool is_filled,
                   const std::function<void()>& commit) {
  MappingOf(table);
  const TableName name = NameInHBase(table);
  if (OwnsRows(table)) HBaseTargetOf(table, true);
  CheckHBaseCluster(table, context.settings);
  Client client(context.settings);
  if (const auto found = client.Describe(name)) {
    MapExistingTable(context, table, is_filled, *found);
    return commit();
  }
  if (!OwnsRows(table)) {
    throw Error({.cause = "HBase has no table " + name.ToString(),
                 .fix = fmt::format("correct {}, or leave out EXTERNAL to create the table",
                                    kHBaseNameProperty)});
  }
  std::random_device random;
  table.properties[kHBaseOwnerProperty] = fmt::format("{:08x}{:08x}", random(), random());
  const HBaseTarget target = HBaseTargetOf(table, true);
  const TableDescription description = NewDescription(table, target);
  try {
    if (!is_filled &&
        !client.Create(description, target.split_keys.value_or(std::vector<std::string>()))) {
      throw ExistsInHBase(name);
    }
    commit();
  } catch (const CommitUnknown&) {
    context.warn(fmt::format("HBase's table {} stays; if {} does not appear, map it as EXTERNAL",
                             name.ToString(), ShownName(table.name)));
    throw;
  } catch (const std::exception&) {
    try {
      if (!context.warehouse.catalog().FindTable(table.name)) DropIfCreatedFor(client, table);
    } catch (const Error& error) {
      context.warn(
          fmt::format("HBase's table {} may be left behind: {}", name.ToString(), error.what()));
    }
    throw;
  }
}

void CheckHBaseAlteration(const StoreContext& context, const Table& before, const Table& after) {
  for (const char* name :
       {kStorageHandlerProperty, kSplitKeysProperty, kCompressionProperty, kHBaseOwnerProperty}) {
    if (PropertyInAnyCase(before, name) == PropertyInAnyCase(after, name)) continue;
    throw UnsupportedByHandler(before, fmt::format("changing {}", name),
                               "HBase's shell changes regions and compression");
  }
  const ColumnMapping mapping = MappingOf(after);
  if (NameInHBase(before) == NameInHBase(after) && MappingOf(before).families == mapping.families) {
    return;
  }
  CheckFamilies(after, Client(context.settings).DescribeExisting(NameInHBase(after)));
}

std::function<void()> PlanDropInHBase(const StoreContext& context,
                                      const std::vector<Table>& tables) {
  std::vector<Table> created;
  std::vector<std::string> notes;
  for (const Table& table : tables) {
    if (!OwnsRows(table)) continue;
    if (std::optional<std::string> note = ReasonToSpare(context, table)) {
      notes.push_back(*std::move(note));
    } else {
      created.push_back(table);
    }
  }
  return [&context, created, notes] {
    for (const std::string& note : notes) context.warn(note);
    DropInHBase(context, created);
  };
}

}  // namespace forage::hbase
