#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/iceberg_table.h"
#include "catalog/metastore/metastore_objects.h"
#include "catalog/storage_handler.h"

namespace forage {
namespace {

// Spark keeps a view's text as it was typed, to be read in the database that was then current.
bool IsSparkViewOfAnotherDatabase(const thrift::Value& table, const Properties& parameters) {
  const auto database =
      FindProperty(parameters, "view.catalogAndNamespace.part.1")
          .value_or(FindProperty(parameters, "view.default.database").value_or(""));
  return !database.empty() && !EqualsIgnoreCase(database, table[table_field::kDatabase].text);
}

// For the others, Spark gives the Metastore a made-up column and format.
bool IsSparkTableInHivesForm(const thrift::Value& table, const Properties& parameters) {
  const thrift::Value& storage = table[table_field::kStorage];
  const std::string& input = storage[storage_field::kInputFormat].text;
  const bool is_columnar = input == StorageFormat::Of(FileFormat::kParquet).input_format ||
                           input == StorageFormat::Of(FileFormat::kOrc).input_format;
  const bool lists_partitions =
      table[table_field::kPartitionKeys].items.empty() ||
      FindProperty(parameters, "spark.sql.partitionProvider") == "catalog";
  const std::string provider = SparkProvider(parameters);
  return is_columnar && lists_partitions && (provider == "parquet" || provider == "orc");
}

}  // namespace

std::string SparkProvider(const thrift::StringMap& table_parameters) {
  std::string provider =
      ToLower(FindProperty(table_parameters, "spark.sql.sources.provider").value_or(""));
  return provider == "hive" ? "" : provider;
}

bool IsTransactional(const thrift::Value& table) {
  return std::ranges::any_of(table[table_field::kParameters].ToMap(), [](const auto& parameter) {
    return EqualsIgnoreCase(parameter.first, "transactional") &&
           EqualsIgnoreCase(parameter.second, "true");
  });
}

std::string ObstacleToReading(const thrift::Value& table) {
  const Properties parameters = table[table_field::kParameters].ToMap();
  if (const auto type = FindProperty(parameters, "table_type")) {
    if (EqualsIgnoreCase(*type, "iceberg")) {
      return parameters.contains(kMetadataLocationProperty)
                 ? "it has become an Iceberg table"
                 : "its table_type is " + *type + ", but it has no metadata_location";
    }
    for (const char* foreign : {"iceberg-view", "delta", "hudi", "paimon"}) {
      if (EqualsIgnoreCase(*type, foreign)) return "its table_type is " + *type;
    }
  }
  if (const auto name = FindProperty(parameters, kStorageHandlerProperty)) {
    const StorageHandler* handler = HandlerNamed(*name);
    if (handler == nullptr || handler->class_name != *name || handler == &IcebergHandler()) {
      return "it is stored by the handler " + Printable(*name);
    }
    const thrift::Value& serde = table[table_field::kStorage][storage_field::kSerDe];
    if (serde[serde_field::kClass].text != handler->serde) {
      return fmt::format("it reads {} with the SerDe {}", handler->name,
                         Printable(serde[serde_field::kClass].text));
    }
    if (!table[table_field::kPartitionKeys].items.empty()) {
      return fmt::format("it is in {}, yet partitioned", handler->name);
    }
  }
  if (IsTrueProperty(parameters, "presto_view")) return "it is a view of Presto or Trino";
  if (IsSparkViewOfAnotherDatabase(table, parameters)) {
    return "it is a view that Spark made while another database was current";
  }
  if (const std::string provider = SparkProvider(parameters);
      !provider.empty() && !IsSparkTableInHivesForm(table, parameters)) {
    return fmt::format("it is a Spark table USING {}, in a form that only Spark reads",
                       Printable(provider));
  }
  return "";
}

std::string ObstacleToChanging(const thrift::Value& table) {
  if (std::string obstacle = ObstacleToReading(table); !obstacle.empty()) return obstacle;
  if (IsTransactional(table)) return "it is a transactional (ACID) table";
  const thrift::Value& storage = table[table_field::kStorage];
  if (table[table_field::kParameters].ToMap().contains("spark.sql.sources.schema.numBuckets")) {
    return "Spark has bucketed it, with a hash and file names of its own";
  }
  if (storage[storage_field::kStoredAsDirectories].number != 0) {
    return "it is skewed and STORED AS DIRECTORIES";
  }
  const std::string& type = table[table_field::kType].text;
  if (type == "MANAGED_TABLE" || type == "EXTERNAL_TABLE" || type == "VIRTUAL_VIEW") return "";
  return "its type is " + Printable(type);
}

}  // namespace forage
