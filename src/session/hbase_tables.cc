#include "session/hbase_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/text.h"
#include "catalog/hbase_table.h"
#include "connectors/hbase/cells/split_keys.h"
#include "engine/hbase_scan.h"

namespace forage {
namespace {

constexpr const char* kSplitKeysProperty = "hbase.table.splitkey";
constexpr const char* kCompressionProperty = "COMPRESSION";

hbase::TableName NameInHBase(const Table& table) {
  return hbase::TableName::Parse(HBaseNameOf(table));
}

std::optional<std::string> PropertyInAnyCase(const Table& table, std::string_view name) {
  for (const auto& [key, value] : EffectiveProperties(table.format, table.properties)) {
    if (EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

hbase::Compression CompressionOf(const Table& table) {
  const std::string name = PropertyInAnyCase(table, kCompressionProperty).value_or("NONE");
  if (const auto compression = hbase::FindCompression(name)) return *compression;
  throw Error({.cause = "the COMPRESSION " + Quoted(name) + " is not supported",
               .fix = "use NONE, SNAPPY or GZ"});
}

// Since Hive 3, scripts write a managed table in HBase as an external one with this flag.
bool OwnsRows(const Table& table) {
  return table.kind == TableKind::kManaged || HasFlag(table, "external.table.purge");
}

bool WasCreatedFor(const Table& table, const hbase::TableDescription& found) {
  const auto owner = found.attributes.find(kHBaseOwnerProperty);
  return owner != found.attributes.end() &&
         FindProperty(table.properties, kHBaseOwnerProperty) == owner->second;
}

void DropIfCreatedFor(hbase::Client& client, const Table& table) {
  const auto found = client.Describe(NameInHBase(table));
  if (found && WasCreatedFor(table, *found)) client.Drop(found->name);
}

void CheckFamilies(const Table& table, const hbase::TableDescription& found) {
  std::vector<std::string> names;
  names.reserve(found.families.size());
  for (const hbase::Family& family : found.families) names.push_back(family.name);
  for (const std::string& family : MappingOf(table).families) {
    if (std::ranges::count(names, family) > 0) continue;
    throw Error({.cause = fmt::format("HBase's table {} has no column family {}",
                                      found.name.ToString(), Quoted(family)),
                 .fix = fmt::format("in {}, use its families: {}", hbase::kMappingProperty,
                                    Printable(Join(names, ", ")))});
  }
}

Error ExistsInHBase(const hbase::TableName& name) {
  return Error({.cause = "HBase already has a table " + name.ToString(),
                .fix = fmt::format("map it with CREATE EXTERNAL TABLE, or give another {}",
                                   kHBaseNameProperty)});
}

hbase::TableDescription NewDescription(const Table& table, const HBaseTarget& target) {
  hbase::TableDescription description{.name = NameInHBase(table), .attributes = target.attributes};
  const std::string compression(hbase::CompressionName(CompressionOf(table)));
  for (const std::string& family : MappingOf(table).families) {
    description.families.push_back(
        {family, {{kCompressionProperty, compression}, {"BLOOMFILTER", "ROW"}}});
  }
  return description;
}

void MapExistingTable(const SessionState& session, const Table& table, bool is_filled,
                      const hbase::TableDescription& found) {
  if (table.kind == TableKind::kManaged) throw ExistsInHBase(found.name);
  if (is_filled) {
    throw Error({.cause = "HBase already has a table " + found.name.ToString(),
                 .fix = "create the table first, then INSERT into it"});
  }
  CheckFamilies(table, found);
  for (const char* name : {kSplitKeysProperty, kCompressionProperty}) {
    if (!PropertyInAnyCase(table, name)) continue;
    session.output.Warn(fmt::format("{} has no effect, as HBase's table exists", name));
  }
}

}  // namespace

void DefineHBaseTable(const hiveql::CreateTable& create, Table& table) {
  const auto refuse = [&](std::string_view feature) {
    return ErrorAt(create.name.position, fmt::format("a table in HBase cannot {}", feature));
  };
  if (create.is_temporary) throw refuse("be TEMPORARY");
  if (create.location) throw refuse("have a LOCATION");
  if (!table.partition_columns.empty()) throw refuse("be PARTITIONED");
  table.properties[kStorageHandlerProperty] = kHBaseHandler;
  table.properties.erase(kHBaseOwnerProperty);
  // Hive has no default mapping, and looks for one only among the SerDe's properties.
  std::string mapping = ":key";
  for (std::size_t i = 1; i < table.columns.size(); ++i) mapping += fmt::format(",f:q{}", i);
  table.format.serde_properties.try_emplace(
      hbase::kMappingProperty,
      FindProperty(table.properties, hbase::kMappingProperty).value_or(mapping));
}

void CreateInHBase(const SessionState& session, Table& table, bool is_filled,
                   const std::function<void()>& commit) {
  MappingOf(table);
  const hbase::TableName name = NameInHBase(table);
  if (OwnsRows(table)) HBaseTargetOf(table, true);
  CheckHBaseCluster(table, session.EffectiveSettings());
  hbase::Client client(session.EffectiveSettings());
  if (const auto found = client.Describe(name)) {
    MapExistingTable(session, table, is_filled, *found);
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
  const hbase::TableDescription description = NewDescription(table, target);
  try {
    if (!is_filled &&
        !client.Create(description, target.split_keys.value_or(std::vector<std::string>()))) {
      throw ExistsInHBase(name);
    }
    commit();
  } catch (const CommitUnknown&) {
    session.output.Warn(
        fmt::format("HBase's table {} stays; if {} does not appear, map it as EXTERNAL",
                    name.ToString(), ShownName(table.name)));
    throw;
  } catch (const std::exception&) {
    try {
      if (!session.catalog.FindTable(table.name)) DropIfCreatedFor(client, table);
    } catch (const Error& error) {
      session.output.Warn(
          fmt::format("HBase's table {} may be left behind: {}", name.ToString(), error.what()));
    }
    throw;
  }
}

HBaseTarget HBaseTargetOf(const Table& table, bool is_new) {
  HBaseTarget target{.table = HBaseNameOf(table), .may_create = is_new};
  if (!is_new) return target;
  target.compression = CompressionOf(table);
  target.attributes[kHBaseOwnerProperty] =
      FindProperty(table.properties, kHBaseOwnerProperty).value_or("");
  try {
    if (const auto keys = PropertyInAnyCase(table, kSplitKeysProperty)) {
      target.split_keys = hbase::ParseSplitKeys(*keys);
    }
  } catch (const Error& error) {
    error.ThrowAt(kSplitKeysProperty);
  }
  return target;
}

void CheckHBaseAlteration(const SessionState& session, const Table& before, const Table& after) {
  for (const char* name :
       {kStorageHandlerProperty, kSplitKeysProperty, kCompressionProperty, kHBaseOwnerProperty}) {
    if (PropertyInAnyCase(before, name) == PropertyInAnyCase(after, name)) continue;
    RefuseHBaseTable(before, fmt::format("changing {}", name),
                     "HBase's shell changes regions and compression");
  }
  const hbase::ColumnMapping mapping = MappingOf(after);
  if (NameInHBase(before) == NameInHBase(after) && MappingOf(before).families == mapping.families) {
    return;
  }
  CheckFamilies(after,
                hbase::Client(session.EffectiveSettings()).DescribeExisting(NameInHBase(after)));
}

void HBaseDrops::Plan(const Table& table) {
  if (!IsHBaseTable(table) || !OwnsRows(table)) return;
  if (table.properties.contains(kHBaseOwnerProperty)) {
    std::optional<hbase::TableDescription> found;
    try {
      found = hbase::Client(session_.EffectiveSettings()).Describe(NameInHBase(table));
    } catch (const Error& error) {
      if (error.ExitCode() != 1) throw;
      throw Error({error.text().place, error.text().cause,
                   fmt::format("to drop only the definition, first run ALTER TABLE {} SET "
                               "TBLPROPERTIES ('EXTERNAL'='TRUE', 'external.table.purge'='false')",
                               ShownName(table.name))});
    }
    if (!found) {
      return notes_.push_back(
          fmt::format("the HBase in use has no table {}, so only the definition is dropped",
                      Printable(HBaseNameOf(table))));
    }
    if (WasCreatedFor(table, *found)) return tables_.push_back(table);
  }
  notes_.push_back(fmt::format("HBase's table {} stays, as forage did not create it for {}",
                               Printable(HBaseNameOf(table)), ShownName(table.name)));
}

void HBaseDrops::Run() const {
  for (const std::string& note : notes_) session_.output.Warn(note);
  for (auto table = tables_.begin(); table != tables_.end(); ++table) {
    try {
      hbase::Client client(session_.EffectiveSettings());
      DropIfCreatedFor(client, *table);
    } catch (const Error& error) {
      std::vector<std::string> left;
      std::transform(table, tables_.end(), std::back_inserter(left), HBaseNameOf);
      throw CommitUnknown(
          {.cause = fmt::format("the definition is dropped, but HBase may still have {}: {}",
                                Join(left, ", "), error.text().cause),
           .fix = "disable and drop that in HBase's shell"});
    }
  }
}

}  // namespace forage
