#include "catalog/metastore/export_metadata.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

#include "base/cancellation.h"
#include "base/text.h"
#include "catalog/metastore/metastore_objects.h"
#include "catalog/storage_handler.h"
#include "net/thrift/json.h"

namespace forage {
namespace {

// A partition takes about 2 KB, or more with hundreds of columns.
constexpr std::int64_t kExportMetadataBytesMax = 1 << 30;
constexpr std::string_view kExportVersion = "0.2";

Error UnreadableExport(std::string cause) {
  return Error({.cause = std::move(cause), .fix = "export the table again"});
}

// A later major version is readable only if it names one of ours as enough.
void CheckExportVersion(const nlohmann::json& document) {
  const auto numbers = [&](const char* key) {
    std::vector<std::int64_t> parts;
    for (const std::string& part : Split(document.at(key).get<std::string>(), '.'))
      parts.push_back(ParseInteger(part).value_or(INT64_MAX));
    parts.resize(2);
    return parts;
  };
  const bool names_oldest_reader = !document.value("fcversion", "").empty();
  if (names_oldest_reader ? numbers("fcversion") <= std::vector<std::int64_t>{0, 2}
                          : numbers("version")[0] == 0) {
    return;
  }
  throw Error(
      {.cause = fmt::format("it is of the version {}, and forage reads up to {}",
                            Quoted(document.at("version").get<std::string>()), kExportVersion)});
}

// So that nothing resolves a path that the file names.
thrift::Value WithExportLocation(thrift::Value object, int storage_id, const std::string& uri) {
  thrift::Value storage = object[storage_id];
  thrift::Value serde = storage[storage_field::kSerDe];
  if (storage.type != thrift::Type::kStruct || serde.type != thrift::Type::kStruct)
    throw UnreadableExport("it does not say how the rows are stored");
  Properties properties = serde[serde_field::kParameters].ToMap();
  properties.erase("path");
  serde.Set(serde_field::kParameters, thrift::Map(properties));
  storage.Set(storage_field::kSerDe, std::move(serde));
  storage.Set(storage_field::kLocation, thrift::String(uri));
  object.Set(storage_id, std::move(storage));
  return object;
}

// An export holds plain files, whatever kept the table that they came from.
thrift::Value WithoutOriginalsMarks(thrift::Value table) {
  Properties parameters = table[table_field::kParameters].ToMap();
  std::erase_if(parameters, [](const auto& parameter) {
    const std::string name = ToLower(parameter.first);
    return name == "transactional" || name == "transactional_properties" ||
           name == "external.table.purge" || name == "translated_to_external";
  });
  table.Set(table_field::kParameters, thrift::Map(parameters));
  return table;
}

ExportedTable ExportIn(const nlohmann::json& document, FileSystem& files, const Path& folder) {
  CheckExportVersion(document);
  if (document.contains("repl.scope") || !document.contains("table")) {
    throw Error({.cause = "importing a dump for replication is not supported",
                 .fix = "export the table without FOR REPLICATION"});
  }
  const std::string uri = files.Uri(folder);
  const thrift::Value table = WithExportLocation(
      WithoutOriginalsMarks(thrift::DecodeJson(document.at("table").get<std::string>())),
      table_field::kStorage, uri);
  MetastoreObjects objects(files);
  SurveyedTable surveyed = objects.ToTable(table);
  std::string obstacle = surveyed.obstacle.empty() ? ObstacleToChanging(table) : surveyed.obstacle;
  if (obstacle.empty() && HandlerOf(surveyed.table) != nullptr)
    obstacle = "a storage handler keeps its rows";
  if (!obstacle.empty()) throw Error({.cause = "its table cannot be imported: " + obstacle});
  ExportedTable exported = {std::move(surveyed.table)};
  if (exported.table.columns.empty()) throw UnreadableExport("its table has no columns");
  if (exported.table.kind == TableKind::kView) return exported;
  exported.table.location = ExportedFolder(folder, exported.table, {});

  std::set<Path> seen;
  for (const nlohmann::json& text : document.at("partitions")) {
    ThrowIfCancelled();
    const thrift::Value object = thrift::DecodeJson(text.get<std::string>());
    const std::size_t value_count = object[partition_field::kValues].items.size();
    if (value_count == 0 || value_count != exported.table.partition_columns.size())
      throw UnreadableExport("a partition's values do not match the table's partition columns");
    Partition& partition = exported.partitions.emplace_back(
        objects.ToPartition(WithExportLocation(object, partition_field::kStorage, uri), table));
    for (std::string& value : partition.values) {
      if (value.empty()) value = kDefaultPartitionValue;
    }
    partition.location = ExportedFolder(folder, exported.table, partition.values);
    if (!seen.insert(partition.location).second)
      throw UnreadableExport("it lists a partition twice");
  }
  return exported;
}

}  // namespace

Path ExportedFolder(const Path& export_folder, const Table& table,
                    const std::vector<std::string>& values) {
  return export_folder / (values.empty() ? "data" : PartitionName(table.partition_columns, values));
}

std::string ExportMetadataText(FileSystem& files, const ExportedTable& exported) {
  const MetastoreObjects objects(files);
  const thrift::Value table = WithoutOriginalsMarks(objects.EditedTable({}, exported.table));
  nlohmann::json document = {{"version", kExportVersion},
                             {"table", thrift::EncodeJson(table)},
                             {"partitions", nlohmann::json::array()}};
  for (const Partition& partition : exported.partitions) {
    document["partitions"].push_back(
        thrift::EncodeJson(objects.EditedPartition({}, partition, table)));
  }
  return document.dump();
}

ExportedTable ReadExportMetadata(FileSystem& files, const Path& export_folder) {
  const Path file = export_folder / kExportMetadataName;
  const std::optional<FileInfo> found = files.Stat(file);
  if (!found || found->is_folder) {
    throw Error({.cause = fmt::format("{} holds no file {}, so it is not a complete export",
                                      export_folder.ToString(), kExportMetadataName),
                 .fix = "give the folder that EXPORT TABLE wrote"});
  }
  try {
    if (found->size_bytes > kExportMetadataBytesMax) {
      throw Error({.cause = "it is larger than " + HumanBytes(kExportMetadataBytesMax),
                   .fix = "export fewer partitions at a time"});
    }
    return ExportIn(nlohmann::json::parse(files.ReadAll(file)), files, export_folder);
  } catch (const nlohmann::json::exception&) {
    UnreadableExport("it is not the JSON that EXPORT TABLE writes").ThrowAt(file.ToString());
  } catch (const Error& error) {
    error.ThrowAt(file.ToString());
  }
}

}  // namespace forage
