#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/mysql/binlog/ddl/definition.h"
#include "connectors/mysql/binlog/ddl/tokens.h"

namespace forage::binlog {

struct ColumnChange {
  enum class Kind : std::uint8_t { kAdd, kRedefine, kDrop, kRename, kSetDefault };

  Kind kind = Kind::kAdd;
  std::string old_name;
  ColumnDefinition column;  // Only its name for kRename.
  // kSetDefault's value, which reads by the column's type. It refers to the statement's text.
  std::optional<Tokens> default_value;
  std::optional<std::string> after;  // The empty name for FIRST.
  bool is_conditional = false;       // IF EXISTS, or IF NOT EXISTS.
};

// The keys and constraints of a CREATE, or those that an ALTER adds.
struct Constraints {
  std::optional<UniqueKey> primary_key;
  std::vector<UniqueKey> unique_keys;
  std::vector<ForeignKey> cascades;  // The foreign keys that change their table's rows.
  bool has_hidden_columns = false;
};

struct Alteration {
  std::vector<ColumnChange> columns;
  Constraints added;
  std::vector<std::string> dropped_indexes;
  std::vector<std::pair<std::string, std::string>> renamed_indexes;
  std::string charset;  // The new default.
  bool converts_charset = false;
  std::optional<TableName> new_name;
  // Why rows may have changed, here and in the `others`. Usually empty.
  std::string unlogged;
  std::vector<TableName> others;
  std::optional<TableName> created;  // A partition becomes this table.
  bool is_strict = false;  // It fails on a NULL or a number that a column can no longer hold.
  // It brings a check, a foreign key or partitions, which some rows may not meet.
  bool may_refuse_rows = false;
};

struct Statement {
  enum class Kind : std::uint8_t {
    kHarmless,
    kCreateTable,
    kAlterTable,
    kRenameTables,  // `tables` has each old name, and after it the new one.
    kDropTables,
    kDropDatabase,  // `tables` has one name with only a database.
    kTruncate,
    kCreateTrigger,  // `tables` has the trigger's name, and then every name in the statement.
    kWrite,          // It may have changed rows of `tables`, and of any that a trigger reaches.
  };

  Kind kind = Kind::kHarmless;
  std::vector<TableName> tables;

  // A new table has a definition or a model. With neither, we do not know its columns or rows.
  std::optional<TableDefinition> definition;
  std::optional<TableName> model;
  std::vector<ForeignKey> cascades;
  std::string engine;  // In lower case. Empty if it names none.
  bool is_conditional = false;

  Alteration alteration;
  std::vector<TableName> merged;  // The parts that a MERGE table is given.
};

// A statement that it cannot read comes as a kWrite of every name in it. `sql` must outlive it.
Statement ParseStatement(std::string_view sql, Dialect dialect, const std::string& database);

}  // namespace forage::binlog
