#include "catalog/metastore/metastore_objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/error.h"
#include "base/text.h"
#include "catalog/metastore/metastore_buckets.h"
#include "catalog/metastore/metastore_text.h"
#include "catalog/storage_handler.h"
#include "formats/text/text_layout.h"

namespace forage {
namespace {

using thrift::I32;
using thrift::String;
using thrift::Value;

// The Metastore's own tables hold no more.
constexpr std::size_t kCommentCharactersMax = 256;

constexpr const char* kExternalMark = "EXTERNAL";
constexpr const char* kPurgeMark = "external.table.purge";
constexpr const char* kTranslatedMark = "TRANSLATED_TO_EXTERNAL";
constexpr const char* kChangeTime = "transient_lastDdlTime";
// Hive answers count(*), min and max from the statistics that this vouches for. forage never sets
// it: anyone may put a file into the folder.
constexpr const char* kAccuracyMark = "COLUMN_STATS_ACCURATE";
// Rows, files and bytes as forage counted them at one time. Others update only some of Hive's.
constexpr const char* kOwnStatistics = "forage.statistics";

bool IsBookkeeping(const Properties::value_type& parameter) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"numRows", "numFiles", "totalSize", "rawDataSize", "numFilesErasureCoded", "numPartitions",
       kAccuracyMark, kOwnStatistics, kChangeTime});
  return std::ranges::find(kNames, parameter.first) != kNames.end() ||
         parameter.first.starts_with("spark.sql.statistics.");
}

std::optional<Statistics> StatisticsIn(const Properties& parameters) {
  const auto get = [&](const char* name) { return FindProperty(parameters, name).value_or(""); };
  std::vector<std::string> counts = {get("numRows"), get("numFiles"), get("totalSize")};
  const std::string own = get(kOwnStatistics);
  // Hive 1 recounts the files at every change, and then marks the rows as unknown.
  if (counts[0] == "-1" && get(kAccuracyMark) == "false") counts = Split(own, ',');
  if (counts.size() != 3) return std::nullopt;
  if (Join(counts, ",") != own &&
      get(kAccuracyMark).find(R"("BASIC_STATS":"true")") == std::string::npos) {
    return std::nullopt;
  }
  const auto number = [&](int i) { return ParseInteger(counts[i]).value_or(-1); };
  if (std::min({number(0), number(1), number(2)}) < 0) return std::nullopt;
  return Statistics{number(0), number(1), number(2)};
}

Value ParametersWith(Properties parameters, const std::optional<Statistics>& statistics) {
  std::erase_if(parameters, IsBookkeeping);
  if (statistics) {
    const auto [rows, files, bytes] = *statistics;
    parameters["numRows"] = std::to_string(rows);
    parameters["numFiles"] = std::to_string(files);
    parameters["totalSize"] = std::to_string(bytes);
    parameters[kOwnStatistics] = fmt::format("{},{},{}", rows, files, bytes);
  }
  return thrift::Map(parameters);
}

bool IsEscapedTable(const Value& table) {
  return IsEscaped(table[table_field::kParameters].ToMap());
}

Schema SchemaIn(const Value& fields, bool is_escaped) {
  Schema columns;
  for (const Value& field : fields.items) {
    try {
      columns.push_back(
          {field[1].text, ParseHiveType(field[2].text), PlainComment(field[3].text, is_escaped)});
    } catch (const Error&) {
      throw Error({.cause = fmt::format("its column {} has the type {}", Quoted(field[1].text),
                                        Quoted(field[2].text))});
    }
  }
  return columns;
}

Value StringUnlessEmpty(const std::string& text) { return text.empty() ? Value() : String(text); }

Value FieldsOf(const Schema& columns, const Value& present, bool is_escaped) {
  if (present && SchemaIn(present, is_escaped) == columns) return present;
  std::vector<Value> fields;
  fields.reserve(columns.size());
  for (const Column& column : columns) {
    const std::string comment = StoredComment(column.comment, is_escaped, kCommentCharactersMax);
    fields.push_back(thrift::Struct({{1, String(ToLower(column.name))},
                                     {2, String(column.type.ToString())},
                                     {3, StringUnlessEmpty(comment)}}));
  }
  return thrift::List(thrift::Type::kStruct, std::move(fields));
}

// Spark heeds the property, where the two differ.
Value LocationOfTable(const Value& table) {
  const Value& storage = table[table_field::kStorage];
  const auto path =
      FindProperty(storage[storage_field::kSerDe][serde_field::kParameters].ToMap(), "path");
  const bool is_sparks = !SparkProvider(table[table_field::kParameters].ToMap()).empty();
  return path && is_sparks ? String(*path) : storage[storage_field::kLocation];
}

void SetSparkPath(Value& storage) {
  Value serde = storage[storage_field::kSerDe];
  Properties properties = serde[serde_field::kParameters].ToMap();
  properties["path"] = storage[storage_field::kLocation].text;
  serde.Set(serde_field::kParameters, thrift::Map(properties));
  storage.Set(storage_field::kSerDe, std::move(serde));
}

// Spark trusts its own copy of a definition. Without that, it reads Hive's.
void ForgetSparksDefinition(Properties& parameters) {
  std::erase_if(parameters, [](const auto& parameter) {
    const std::string& name = parameter.first;
    return name.starts_with("spark.sql.sources.") || name == "spark.sql.partitionProvider" ||
           name.starts_with("view.query.out.") || name.starts_with("view.catalogAndNamespace.");
  });
}

// Spark leaves a * unexpanded, and picks the view's columns from it by name.
std::string TextOfView(const Value& table) {
  const std::string& text = table[table_field::kViewExpanded].text;
  const Properties parameters = table[table_field::kParameters].ToMap();
  std::vector<std::string> names;
  while (const auto name =
             FindProperty(parameters, fmt::format("view.query.out.col.{}", names.size()))) {
    names.push_back('`' + ReplaceAll(*name, "`", "``") + '`');
  }
  if (names.empty() || text.find('*') == std::string::npos) return text;
  return fmt::format("SELECT {} FROM ({}\n) spark_view", Join(names, ", "), text);
}

Value NewTableObject() {
  return thrift::Struct({{table_field::kOwner, String(CurrentUserName())},
                         {table_field::kCreated, I32(static_cast<int>(std::time(nullptr)))},
                         {table_field::kAccessed, I32(0)},
                         {table_field::kRetention, I32(0)}});
}

std::string OnAnotherFileSystem(const std::string& uri) {
  return fmt::format("it lies at {}, which is not on forage's file system", Quoted(uri));
}

}  // namespace

std::optional<Path> MetastoreObjects::Resolved(const std::string& uri) const {
  try {
    Path path = files_.Resolve(uri);
    // No folder of this machine stands in for a cluster's, as it may in a script.
    if (files_.IsOnMachine(path) && !uri.starts_with("file:")) return std::nullopt;
    return path;
  } catch (const TransientError&) {
    throw;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Value MetastoreObjects::Spelled(const Path& path, const Value& present) const {
  return Resolved(present.text) == path ? present : String(files_.Uri(path));
}

StorageFormat MetastoreObjects::FormatIn(const Value& storage) const {
  const Value& serde = storage[storage_field::kSerDe];
  StorageFormat format = {
      serde[serde_field::kClass].text, storage[storage_field::kInputFormat].text,
      storage[storage_field::kOutputFormat].text, serde[serde_field::kParameters].ToMap()};
  Properties& properties = format.serde_properties;
  properties.erase("path");  // Spark names a table's folder there too.
  // One name is kept, so that ALTER TABLE cannot leave the other with an old value.
  if (properties.contains(kCollectionDelimiter) || properties.contains(kOldCollectionDelimiter)) {
    const bool is_old = server_ == nullptr || server_->Release() < HiveRelease::k3;
    const auto unused = properties.extract(is_old ? kCollectionDelimiter : kOldCollectionDelimiter);
    if (unused) {
      properties.emplace(is_old ? kOldCollectionDelimiter : kCollectionDelimiter, unused.mapped());
    }
  }
  return format;
}

Database MetastoreObjects::ToDatabase(const Value& object) const {
  const std::string& uri = object[database_field::kLocation].text;
  const std::optional<Path> location = Resolved(uri);
  const Properties parameters = object[database_field::kParameters].ToMap();
  return {.name = object[database_field::kName].text,
          .location = location.value_or(Path()),
          .comment = PlainComment(object[database_field::kComment].text, IsEscaped(parameters)),
          .properties = PlainProperties(parameters),
          .foreign_location = location ? "" : uri};
}

TableKind MetastoreObjects::KindOf(const Value& table) const {
  const std::string& type = table[table_field::kType].text;
  if (type == "VIRTUAL_VIEW") return TableKind::kView;
  const Properties parameters = table[table_field::kParameters].ToMap();
  if (type != "EXTERNAL_TABLE" && !IsTrueProperty(parameters, kExternalMark)) {
    return TableKind::kManaged;
  }
  return IsTrueProperty(parameters, kPurgeMark) && TranslatesManagedTables() ? TableKind::kManaged
                                                                             : TableKind::kExternal;
}

SurveyedTable MetastoreObjects::ToTable(const Value& object) const {
  const Value& storage = object[table_field::kStorage];
  SurveyedTable surveyed = {
      .table = {.name = {object[table_field::kDatabase].text, object[table_field::kName].text},
                .kind = KindOf(object),
                .properties = PlainProperties(object[table_field::kParameters].ToMap()),
                .created_seconds = object[table_field::kCreated].number},
      .obstacle = ObstacleToReading(object)};
  Table& table = surveyed.table;
  const auto note = [&](const std::string& obstacle) {
    if (surveyed.obstacle.empty()) surveyed.obstacle = obstacle;
  };
  try {
    table.partition_columns =
        SchemaIn(object[table_field::kPartitionKeys], IsEscaped(table.properties));
    table.columns = SchemaIn(storage[storage_field::kColumns], IsEscaped(table.properties));
  } catch (const Error& error) {
    note(error.text().cause);
  }
  if (table.kind == TableKind::kView) {
    table.view_text = TextOfView(object);
  } else {
    const std::string uri = LocationOfTable(object).text;
    const std::optional<Path> location = Resolved(uri);
    table.location = location.value_or(Path());
    table.format = FormatIn(storage);
    table.bucketing = BucketingIn(storage);
    if (!location && HasFolder(table)) note(OnAnotherFileSystem(uri));
    surveyed.has_folder = location && HasFolder(table);
    if (table.partition_columns.empty()) table.statistics = StatisticsIn(table.properties);
  }
  if (IsTransactional(object)) {
    if (server_ == nullptr || server_->Release() < HiveRelease::k3)
      note("it is a transactional (ACID) table of Hive 1 or 2");
    table.properties["transactional"] = "true";
    table.statistics.reset();  // They hold only for readers of one snapshot.
  }
  std::erase_if(table.properties, IsBookkeeping);
  table.properties.erase(kExternalMark);
  if (table.kind == TableKind::kManaged && table.properties.contains(kPurgeMark) &&
      TranslatesManagedTables()) {
    table.properties.erase(kPurgeMark);
    table.properties.erase(kTranslatedMark);
  }
  return surveyed;
}

Partition MetastoreObjects::ToPartition(const Value& object, const Value& table) {
  const std::vector<std::string> values = object[partition_field::kValues].ToStrings();
  const Value& storage = object[partition_field::kStorage];
  try {
    const std::optional<Path> location = Resolved(storage[storage_field::kLocation].text);
    if (!location) {
      throw Error({.cause = OnAnotherFileSystem(storage[storage_field::kLocation].text),
                   .fix = "leave it out with WHERE, or use Hive or Spark"});
    }
    if (storage[storage_field::kColumns] != last_columns_) {
      last_schema_ = SchemaIn(storage[storage_field::kColumns], IsEscapedTable(table));
      last_columns_ = storage[storage_field::kColumns];
    }
    return {values,
            last_schema_,
            FormatIn(storage),
            *location,
            IsTransactional(table) ? std::nullopt
                                   : StatisticsIn(object[partition_field::kParameters].ToMap()),
            BucketingIn(storage)};
  } catch (const Error& error) {
    error.ThrowAt(fmt::format("{}.{}, partition {}", table[table_field::kDatabase].text,
                              table[table_field::kName].text, PartitionNameIn(table, values)));
  }
}

Value MetastoreObjects::EditedDatabase(Value object, const Database& database) const {
  if (!object) {
    constexpr int kUser = 1;
    object.Set(database_field::kOwner, String(CurrentUserName()));
    object.Set(database_field::kOwnerType, I32(kUser));
  }
  const bool stays_foreign = !database.foreign_location.empty() && database.location.IsRoot();
  object.Set(database_field::kName, String(database.name));
  object.Set(database_field::kComment,
             StringUnlessEmpty(StoredComment(database.comment, IsEscaped(database.properties))));
  object.Set(database_field::kLocation,
             stays_foreign ? String(database.foreign_location)
                           : Spelled(database.location, object[database_field::kLocation]));
  object.Set(database_field::kParameters, thrift::Map(StoredProperties(database.properties)));
  return object;
}

// Returns the table's type, and sets the parameters that go with it.
std::string MetastoreObjects::TypeAndMarks(const Value& object, TableKind kind,
                                           Properties& parameters) const {
  if (kind == TableKind::kView) return "VIRTUAL_VIEW";
  const bool keeps_files = parameters.contains(kPurgeMark) &&
                           !IsTrueProperty(parameters, kPurgeMark) && TranslatesManagedTables();
  if (kind == TableKind::kManaged && !keeps_files) {
    // One from before an upgrade stays as it is, if the server allows that.
    const bool was_managed = object[table_field::kType].text == "MANAGED_TABLE";
    if (was_managed ? !server_->HasStrictManagedTables() : !TranslatesManagedTables()) {
      return "MANAGED_TABLE";
    }
    parameters[kPurgeMark] = "TRUE";
    if (!object[table_field::kType] ||
        object[table_field::kParameters].ToMap().contains(kTranslatedMark)) {
      parameters[kTranslatedMark] = "TRUE";
    }
  }
  parameters[kExternalMark] = "TRUE";
  return "EXTERNAL_TABLE";
}

Value MetastoreObjects::EditedStorage(Value storage, const Schema& columns,
                                      const StorageFormat& format, bool is_escaped) const {
  if (!storage) {
    storage = thrift::Struct({{storage_field::kCompressed, thrift::Bool(false)},
                              {storage_field::kParameters, thrift::Map({})}});
  }
  Value serde = storage[storage_field::kSerDe];
  serde.Set(serde_field::kClass, StringUnlessEmpty(format.serde));
  Properties properties = format.serde_properties;
  if (const auto delimiter = CollectionDelimiterIn(properties)) {
    properties[kCollectionDelimiter] = properties[kOldCollectionDelimiter] = *delimiter;
  }
  serde.Set(serde_field::kParameters, thrift::Map(properties));
  storage.Set(storage_field::kSerDe, std::move(serde));
  storage.Set(storage_field::kColumns,
              FieldsOf(columns, storage[storage_field::kColumns], is_escaped));
  storage.Set(storage_field::kInputFormat, StringUnlessEmpty(format.input_format));
  storage.Set(storage_field::kOutputFormat, StringUnlessEmpty(format.output_format));
  return storage;
}

Value MetastoreObjects::EditedTable(Value object, const Table& table) const {
  Properties parameters = StoredProperties(table.properties);
  const bool is_escaped = IsEscaped(parameters);
  const bool has_new_text = TextOfView(object) != table.view_text;
  if (object) {
    const Table present = ToTable(object).table;
    if (present.columns != table.columns || present.format.serde != table.format.serde ||
        present.bucketing != table.bucketing || has_new_text) {
      ForgetSparksDefinition(parameters);
    }
  } else {
    object = NewTableObject();
    ForgetSparksDefinition(parameters);
  }
  // Hive opens even a view's input format.
  const StorageFormat view_format = {
      .input_format = StorageFormat::Of(FileFormat::kText).input_format,
      .output_format = StorageFormat::Of(FileFormat::kText).output_format};
  const bool is_view = table.kind == TableKind::kView;
  Value storage = EditedStorage(object[table_field::kStorage], table.columns,
                                is_view ? view_format : table.format, is_escaped);
  SetBucketing(storage, table.bucketing);
  if (!is_view) {
    // A folder that the table does not use may be on another file system, and then stays there.
    if (HasFolder(table) || !table.location.IsRoot()) {
      storage.Set(storage_field::kLocation, Spelled(table.location, LocationOfTable(object)));
    }
    if (!SparkProvider(parameters).empty()) SetSparkPath(storage);
  } else if (has_new_text || (!parameters.contains("view.query.out.col.0") &&
                              object[table_field::kViewExpanded].text != table.view_text)) {
    object.Set(table_field::kViewOriginal, String(table.view_text));
    object.Set(table_field::kViewExpanded, String(table.view_text));
  }
  object.Set(table_field::kType, String(TypeAndMarks(object, table.kind, parameters)));
  object.Set(table_field::kName, String(table.name.table));
  object.Set(table_field::kDatabase, String(table.name.database));
  object.Set(table_field::kStorage, std::move(storage));
  object.Set(table_field::kPartitionKeys,
             FieldsOf(table.partition_columns, object[table_field::kPartitionKeys], is_escaped));
  object.Set(table_field::kParameters, ParametersWith(std::move(parameters), table.statistics));
  return object;
}

Value MetastoreObjects::EditedPartition(Value object, const Partition& partition,
                                        const Value& table) const {
  const Value location =
      Spelled(partition.location, object[partition_field::kStorage][storage_field::kLocation]);
  if (!object) {
    object = thrift::Struct({{partition_field::kCreated, I32(0)},
                             {partition_field::kAccessed, I32(0)},
                             {partition_field::kStorage, table[table_field::kStorage]}});
  }
  std::vector<std::string> values = partition.values;
  std::ranges::replace(values, std::string(), std::string(kDefaultPartitionValue));
  Value storage = EditedStorage(object[partition_field::kStorage], partition.columns,
                                partition.format, IsEscapedTable(table));
  SetBucketing(storage, partition.bucketing);
  storage.Set(storage_field::kLocation, location);
  object.Set(partition_field::kValues, thrift::Strings(values));
  object.Set(partition_field::kDatabase, table[table_field::kDatabase]);
  object.Set(partition_field::kTable, table[table_field::kName]);
  object.Set(partition_field::kStorage, std::move(storage));
  object.Set(partition_field::kParameters,
             ParametersWith(object[partition_field::kParameters].ToMap(), partition.statistics));
  return object;
}

Value WithoutStatistics(Value table) {
  table.Set(table_field::kParameters,
            ParametersWith(table[table_field::kParameters].ToMap(), std::nullopt));
  return table;
}

std::vector<std::string> PartitionValuesOf(const std::string& name) {
  std::vector<std::string> values = Split(name, '/');
  for (std::string& level : values) level = PercentDecode(level.substr(level.find('=') + 1));
  return values;
}

std::string PartitionNameIn(const Value& table, const std::vector<std::string>& values) {
  Schema keys;
  for (const Value& key : table[table_field::kPartitionKeys].items) {
    keys.push_back({.name = key[1].text});
  }
  if (keys.size() != values.size()) {
    throw Error({.place = table[table_field::kName].text,
                 .cause = "another program has changed the table's partition columns",
                 .fix = "run the command again"});
  }
  return PartitionName(keys, values);
}

}  // namespace forage
