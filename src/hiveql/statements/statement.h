#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "catalog/function.h"
#include "catalog/table.h"
#include "formats/storage_format.h"
#include "hiveql/syntax/tree.h"

// Statements as written. Names are in lower case.
namespace forage::hiveql {

struct Name {
  Position position;
  std::string text;
};

struct PathText {
  Position position;
  std::string text;
  bool is_local = false;
};

struct PartitionTerm {
  Name column;
  std::string comparison = "=";      // Another only in DROP PARTITION.
  std::optional<std::string> value;  // None for a dynamic partition.
};
using PartitionSpec = std::vector<PartitionTerm>;

// table [PARTITION (…)]
struct TablePart {
  TableReference table;
  PartitionSpec partition;
};

// ROW FORMAT and STORED AS.
struct StorageClause {
  Position position;
  std::optional<StorageFormat> stored_as;
  std::string serde;
  Properties serde_properties;
};

struct CreateDatabase {
  Name name;
  bool if_not_exists = false;
  std::string comment;
  std::optional<PathText> location;
  Properties properties;
};

struct AlterDatabase {
  Name name;
  Properties properties;
  std::optional<PathText> location;
};

struct DropDatabaseStatement {
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

struct UseDatabase {
  Name name;
};

struct CreateTable {
  TableReference name;
  bool is_temporary = false;
  bool is_external = false;
  bool if_not_exists = false;
  Schema columns;
  Schema partition_columns;
  std::vector<Name>
      partition_names;  // PARTITIONED BY (a, b): these columns become partition columns.
  std::vector<PartitionTransform> partitioning;  // PARTITIONED BY SPEC.
  std::optional<Bucketing> bucketing;
  StorageClause storage;
  std::optional<PathText> location;
  Properties properties;
  std::optional<TableReference> like;
  std::optional<Query> query;
};

// Also ALTER VIEW … AS.
struct CreateView {
  TableReference name;
  bool is_temporary = false;
  bool replaces = false;
  bool must_exist = false;
  bool if_not_exists = false;
  Schema columns;  // With no types. Empty to take the query's names.
  Properties properties;
  Query query;
};

struct DropTableStatement {
  TableReference name;
  bool is_view = false;
  bool if_exists = false;
  bool purges = false;
};

struct Truncate {
  TablePart target;
};

struct TruncateColumns {
  TablePart target;
  std::vector<Name> columns;
};

struct RenameTable {
  TableReference name;
  TableReference new_name;
};

struct AlterColumns {
  enum class Kind { kAdd, kReplace, kChange, kDrop };
  TablePart target;
  Kind kind = Kind::kAdd;
  Schema columns;
  // For kDrop, and for kChange, whose new definition is the only column.
  Name old_name;
  bool if_exists = false;
  bool keeps_type = false;
  bool keeps_comment = false;
  bool first = false;
  std::optional<Name> after;
  bool cascade = false;
};

struct AlterProperties {
  TableReference name;
  Properties set;
  std::vector<Name> unset;
  bool if_exists = false;
};

// SET LOCATION, SERDE, SERDEPROPERTIES, FILEFORMAT or PARTITION SPEC.
struct AlterStorage {
  TablePart target;
  StorageClause storage;
  std::optional<PathText> location;
  std::optional<std::vector<PartitionTransform>> partitioning;
};

// ALTER TABLE … PARTITION COLUMN.
struct AlterPartitionColumn {
  TableReference name;
  Position position;
  Column column;
};

// A statement that changes nothing here, such as CREATE INDEX or TOUCH. Its names must exist.
struct PlannerHint {
  TablePart target;
  std::vector<Name> columns;
  std::string report;
  bool needs_table = true;
};

// CLUSTERED BY, NOT CLUSTERED, NOT SORTED or INTO n BUCKETS.
struct AlterBuckets {
  enum class Kind { kCluster, kUncluster, kUnsort, kCount };
  TablePart target;
  Kind kind = Kind::kCluster;
  Bucketing bucketing;  // For kCount, only the count.
};

// CONCATENATE, COMPACT, OPTIMIZE, EXECUTE, CREATE TAG, DROP TAG and CONVERT TO ICEBERG.
struct MaintainTable {
  enum class Kind {
    kCompact,
    kRollBack,
    kSetCurrentSnapshot,
    kExpireSnapshots,
    kDeleteOrphans,
    kCreateTag,
    kDropTag,
    kConvert,
  };
  Kind kind = Kind::kCompact;
  TablePart target;
  Position position;  // Of its main argument.
  // For kCompact.
  bool is_major = false;
  std::string where;
  // At most one of these three names a snapshot. A time may also be the limit of an age.
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::string> time;
  std::string ref;
  std::optional<std::int64_t> retain_last;
  // For tags.
  std::string tag;
  bool replaces = false;
  bool is_conditional = false;  // IF EXISTS or IF NOT EXISTS.
  std::optional<std::int64_t> retain_ms;
  Properties properties;  // For kConvert.
};

struct AddPartitions {
  TableReference name;
  bool if_not_exists = false;
  std::vector<std::pair<PartitionSpec, std::optional<PathText>>> partitions;
};

struct DropPartitions {
  TableReference name;
  bool if_exists = false;
  std::vector<PartitionSpec> partitions;
  bool purges = false;
};

struct RenamePartition {
  TablePart target;
  PartitionSpec new_partition;
};

// The partitions move from the source to the target.
struct ExchangePartition {
  TablePart target;
  TableReference source;
};

// MSCK. With neither flag it only reports.
struct RepairTable {
  TableReference name;
  bool adds = false;
  bool drops = false;
};

struct AttachPartitions {
  TableReference name;
  std::optional<PathText> pattern;
};

struct Analyze {
  TablePart target;
  bool scans = true;
};

struct LoadData {
  PathText source;
  bool overwrites = false;
  TablePart target;
};

struct ExportTable {
  TablePart source;
  PathText folder;
};

struct ImportTable {
  bool is_external = false;
  std::optional<TablePart> into;  // None for the exported table's own name.
  PathText folder;
  std::optional<PathText> location;
};

struct InsertBranch {
  Position position;
  bool overwrites = false;
  bool if_not_exists = false;
  // A table, or else a directory.
  TablePart target;
  std::vector<Name> columns;
  std::optional<PathText> directory;
  StorageClause storage;
  Query query;
};

struct Insert {
  std::vector<InsertBranch> branches;
  // When FROM comes first: the WITH and FROM clauses that all branches share, as written.
  std::string shared_text;
};

// What becomes of some rows: a WHEN clause of MERGE, or the one action of UPDATE or DELETE.
struct RowAction {
  enum class When { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Kind { kUpdate, kDelete, kInsert };
  Position position;
  When when = When::kMatched;
  std::optional<Expression> condition;
  Kind kind = Kind::kUpdate;
  bool copies_source = false;  // SET * or INSERT *.
  std::vector<Name> columns;   // Empty for an INSERT that gives every column.
  std::vector<Expression> values;
};

// UPDATE, DELETE or MERGE.
struct ChangeRows {
  std::vector<CommonTable> with;
  TablePart target;                     // It never names a partition.
  std::string alias;                    // Or else the table's name.
  std::optional<FromItem> source;       // Only MERGE has one.
  std::optional<Expression> condition;  // WHERE or ON.
  std::vector<RowAction> actions;       // A row takes the first that applies to it.
};

// CREATE FUNCTION, DROP FUNCTION and RELOAD.
struct ChangeFunction {
  enum class Kind { kCreate, kReplace, kDrop, kReload };
  Kind kind = Kind::kCreate;
  bool is_temporary = false;
  bool is_conditional = false;  // IF EXISTS or IF NOT EXISTS.
  Position position;            // Of its name.
  FunctionDefinition function;  // Its database is empty unless the statement names one.
};

struct CreateMacro {
  Name name;
  Schema parameters;
  Expression body;
  std::string body_text;
};

struct DropMacro {
  Name name;
  bool if_exists = false;
};

struct Explain {
  std::vector<Query> queries;
  std::optional<ChangeRows> change;
};

struct Show {
  enum class Kind {
    kDatabases,
    kTables,
    kViews,
    kFunctions,
    kColumns,
    kPartitions,
    kProperties,
    kCreateTable,
    kCreateDatabase,
    kTableExtended,
    kCompactions,
  };
  Kind kind = Kind::kTables;
  std::optional<Name> database;
  TablePart target;
  std::optional<std::string> pattern;  // For kProperties, one property's name.
};

struct Describe {
  enum class Kind { kTable, kDatabase, kFunction };
  enum class Detail { kPlain, kExtended, kFormatted };
  Kind kind = Kind::kTable;
  Detail detail = Detail::kPlain;
  Name name;  // Of a database or a function.
  TablePart target;
  std::vector<Name> column_path;  // A column, then fields.
};

// What CommandWord() recognises, and QUIT.
struct Command {
  std::string word;
  std::string argument;
};

using Statement =
    std::variant<Command, ChangeFunction, CreateMacro, DropMacro, Query, Insert, ChangeRows,
                 LoadData, Explain, Show, Describe, UseDatabase, CreateDatabase, AlterDatabase,
                 DropDatabaseStatement, CreateTable, CreateView, DropTableStatement, Truncate,
                 TruncateColumns, RenameTable, AlterColumns, AlterProperties, AlterStorage,
                 AlterPartitionColumn, PlannerHint, MaintainTable, AddPartitions, DropPartitions,
                 RenamePartition, RepairTable, AttachPartitions, AlterBuckets, ExchangePartition,
                 ExportTable, ImportTable, Analyze>;

// One of SplitScript()'s statements, with its variables replaced. What forage does not support is
// refused by name.
Statement ParseStatement(const SourceText& source);

}  // namespace forage::hiveql
