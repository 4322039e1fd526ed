#include "session/import_checks.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "hiveql/statements/parse_buckets.h"
#include "session/partition_spec.h"
#include "session/table_rules.h"
#include "session/whole_folders.h"

namespace forage {
namespace {

void KeepSchemaWithinExport(Properties& properties, const Table& table) {
  constexpr const char* kSchemaAddress = "avro.schema.url";
  constexpr const char* kSchemaText = "avro.schema.literal";
  if (properties.erase(kSchemaAddress) == 0 || properties.contains(kSchemaText) ||
      table.properties.contains(kSchemaText)) {
    return;
  }
  throw Error(
      {.cause = fmt::format("the export names a file outside itself, in {}", kSchemaAddress),
       .fix = fmt::format("give the table its schema in {}, and export it again", kSchemaText)});
}

// What two tables must have in common for Hive. The number of buckets is not among it.
std::pair<std::vector<std::string>, std::vector<Bucketing::SortColumn>> BucketColumnsOf(
    const Table& table) {
  const Bucketing bucketing = hiveql::WantedBucketing(table).value_or(Bucketing());
  return {bucketing.columns, bucketing.sorted_by};
}

std::string SerializationFormatOf(const Table& table) {
  return FindProperty(table.format.serde_properties, "serialization.format").value_or("1");
}

// Old releases of Hive name Hadoop's class where later ones name their own.
std::string OutputFormatOf(const Table& table) {
  const std::string& name = table.format.output_format;
  if (name.ends_with(".IgnoreKeyTextOutputFormat"))
    return StorageFormat::Of(FileFormat::kText).output_format;
  return name.ends_with("SequenceFileOutputFormat") ? "SequenceFileOutputFormat" : name;
}

// Empty if there is none.
std::string DifferenceFromExport(const Table& table, const Table& exported) {
  if (!HaveSameColumns(table.columns, exported.columns)) return "columns";
  if (!HaveSameColumns(table.partition_columns, exported.partition_columns))
    return "partition columns";
  if (table.format.serde != exported.format.serde ||
      table.format.input_format != exported.format.input_format ||
      OutputFormatOf(table) != OutputFormatOf(exported)) {
    return "file format";
  }
  if (SerializationFormatOf(table) != SerializationFormatOf(exported)) return "field delimiter";
  if (BucketColumnsOf(table) != BucketColumnsOf(exported)) return "bucket or sort columns";
  return "";
}

}  // namespace

ExportedTable ReadExport(const SessionState& session, const hiveql::ImportTable& import) {
  ExportedTable exported = ReadExportMetadata(session.files, ResolvePath(import.folder));
  Table& table = exported.table;
  table.properties.erase(std::string(kSharedFolderProperty));
  KeepSchemaWithinExport(table.format.serde_properties, table);
  KeepSchemaWithinExport(table.properties, table);
  for (Partition& partition : exported.partitions) {
    KeepSchemaWithinExport(partition.format.serde_properties, table);
    partition.format.Kind();  // It refuses an unknown one.
  }
  if (!import.into || import.into->partition.empty()) return exported;
  const hiveql::TablePart& into = *import.into;
  SpelledPartitionValues(table, into.partition, into.table.position);  // It must be complete.
  const PartitionFilter filter(table, into.partition);
  std::erase_if(exported.partitions,
                [&](const Partition& partition) { return !filter.Passes(partition.values); });
  if (exported.partitions.empty())
    throw ErrorAt(into.partition.front().column.position, "the export has no such partition");
  return exported;
}

void CheckMayImportInto(const Table& table, const Table& exported,
                        const hiveql::ImportTable& import) {
  const std::string name = ShownName(table.name);
  const auto refuse = [&](std::string cause) {
    throw Error({.cause = std::move(cause), .fix = "drop it, or import under another name"});
  };
  if (HandlerOf(table) != nullptr) throw UnsupportedByHandler(table, "IMPORT");
  if (table.kind == TableKind::kView || exported.kind == TableKind::kView)
    refuse(name + " already exists");
  const bool is_partitioned = !table.partition_columns.empty();
  if (import.is_external && (!is_partitioned || table.kind != TableKind::kExternal))
    refuse(name + " exists, and IMPORT EXTERNAL only adds partitions to an external table");
  if (import.location && !is_partitioned && ResolvePath(*import.location) != table.location)
    refuse(fmt::format("{} exists in another location, {}", name, table.location.ToString()));
  if (const std::string part = DifferenceFromExport(table, exported); !part.empty())
    refuse(fmt::format("{} differs from the export in its {}", name, part));
}

}  // namespace forage
