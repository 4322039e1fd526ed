#include "connectors/mysql/binlog/read_definitions.h"

#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "connectors/mysql/shards.h"
#include "connectors/mysql/table_facts.h"

namespace forage::binlog {
namespace {

std::string QuoteTableName(const TableName& name) {
  return mysql::QuoteTable({.database = name.database, .table = name.table});
}

class DefinitionReader {
 public:
  explicit DefinitionReader(Server& server) : server_(server) {}

  Shard ReadShard(const TableName& name) {
    const Statement& creation = CreationOf(name);
    if (creation.kind != Statement::Kind::kCreateTable) {
      throw Error({Printable(name.Text()), "it is a view, and the binlog has no rows of views",
                   "sync the tables that it reads"});
    }
    Shard shard{name, creation.definition.value_or(
                          TableDefinition{.unsupported = "forage cannot read its definition"})};
    for (ColumnDefinition& column : shard.definition.columns) MarkUnknownMembers(column);
    CheckIsLogged(name);
    followed_.clear();
    for (const ForeignKey& key : creation.cascades) AddCascades(key, shard);
    if (creation.engine == "myisam") AddMergeTables(shard);
    return shard;
  }

 private:
  const Statement& CreationOf(const TableName& name) {
    if (const auto known = creations_.find(name); known != creations_.end()) return known->second;
    const std::string sql =
        server_.connection().Query("SHOW CREATE TABLE " + QuoteTableName(name)).at(0).at(1);
    return creations_[name] = ParseStatement(sql, {0, server_.is_mariadb()}, name.database);
  }

  void CheckIsLogged(const TableName& name) {
    if (logged_databases_.insert(name.database).second) server_.CheckIsLogged(name.database);
  }

  // A parent may be missing. One that is closed to the user hides the tables that cascade to it.
  const Statement& ParentOf(const TableName& name) try {
    return CreationOf(name);
  } catch (const Error&) {
    const unsigned int number = mysql_errno(server_.connection().handle());
    if (number == ER_NO_SUCH_TABLE || number == ER_BAD_DB_ERROR) return creations_[name];
    if (number != ER_TABLEACCESS_DENIED_ERROR && number != ER_DBACCESS_DENIED_ERROR) throw;
    throw Error({.cause = fmt::format("a foreign key cascades to it from {}, whose definition the "
                                      "user may not read",
                                      Printable(name.Text())),
                 .fix = fmt::format("run GRANT REFERENCES ON {} TO that user",
                                    Printable(QuoteTableName(name)))});
  }

  // The parent's own foreign keys can bring about the changes that matter here.
  void AddCascades(const ForeignKey& key, Shard& shard) {
    const bool on_delete = key.deletes_on_delete || key.updates_on_delete;
    if (!key.Cascades() ||
        !followed_.emplace(key.parent, key.parent_columns, on_delete, key.updates_on_update)
             .second) {
      return;
    }
    const Statement& parent = ParentOf(key.parent);
    CheckIsLogged(key.parent);
    shard.cascades.push_back(Cascade::Of(key, parent.definition));
    for (ForeignKey above : parent.cascades) {
      const bool moves_key = key.updates_on_update &&
                             std::ranges::find_first_of(above.columns, key.parent_columns,
                                                        IsSameColumnName) != above.columns.end();
      above.deletes_on_delete &= on_delete;
      above.updates_on_delete &= moves_key;
      above.updates_on_update &= moves_key;
      AddCascades(above, shard);
    }
  }

  // The log names only the MERGE table that rows were written through.
  void AddMergeTables(Shard& shard) {
    if (!merge_tables_) {
      merge_tables_ = server_.connection().Query(
          "SELECT TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLES "
          "WHERE UPPER(ENGINE) = 'MRG_MYISAM' ORDER BY 1, 2");
    }
    const TableScope scope = server_.Scope();
    const auto is_shard = [&](const TableName& part) {
      return scope.Folded(part) == scope.Folded(shard.name);
    };
    for (const auto& row : *merge_tables_) {
      const TableName name{row.at(0), row.at(1)};
      if (std::ranges::any_of(CreationOf(name).merged, is_shard))
        shard.cascades.push_back({.parent = name, .is_merge = true});
    }
  }

  static void MarkUnknownMembers(ColumnDefinition& column) {
    for (std::size_t i = 0; i < column.members.size(); ++i) {
      if (column.members[i].find('?') != std::string::npos) column.unknown_members.push_back(i);
    }
  }

  Server& server_;
  std::map<TableName, Statement> creations_;
  std::set<std::string> logged_databases_;
  std::optional<mysql::Connection::Rows> merge_tables_;
  std::set<std::tuple<TableName, std::vector<std::string>, bool, bool>> followed_;
};

std::vector<std::string> SharedKey(const StoredTable& table, bool is_sharded) {
  std::vector<std::string> key = table.shards[0].definition.key.columns;
  const auto differs = [&](const Shard& shard) { return shard.definition.key.columns != key; };
  if (key.empty() || !is_sharded) return key;
  if (table.shard_column.empty() || std::ranges::any_of(table.shards, differs)) return {};
  key.push_back(table.shard_column);
  return key;
}

}  // namespace

StoredTable ReadDefinitions(Server& server, const mysql::Address& address,
                            const std::string& name) {
  StoredTable table{.name = name, .shard_column = server.source().request.shard_column};
  DefinitionReader reader(server);
  for (const mysql::Address& shard : mysql::ListShards(address))
    table.shards.push_back(reader.ReadShard({shard.database, shard.table}));
  table.key = SharedKey(table, address.HasWildcards());
  return table;
}

void AdoptColumns(const Schema& imported, StoredTable& table) {
  table.columns = imported;
  const auto is_imported = [&](const ColumnDefinition& column) {
    const auto index = FindColumn(imported, column.name);
    return index && imported[*index].type == column.HiveColumn().type;
  };
  const std::size_t count = imported.size() - (table.shard_column.empty() ? 0 : 1);
  for (Shard& shard : table.shards) {
    TableDefinition& definition = shard.definition;
    if (!definition.unsupported.empty()) continue;
    if (definition.columns.size() != count || !std::ranges::all_of(definition.columns, is_imported))
      definition.unsupported = "its definition does not give the columns that a query does";
  }
}

void LearnMembers(mysql::Connection& connection, Shard& shard) {
  for (ColumnDefinition& column : shard.definition.columns) {
    for (const std::size_t member : std::vector(column.unknown_members)) {
      const bool is_enum = column.type == ColumnType::kEnum;
      const std::uint64_t bit = is_enum ? 0 : std::uint64_t{1} << member;
      const auto rows = connection.Query(
          fmt::format("SELECT CONVERT({0} USING utf8mb4), BIT_COUNT(({0} + 0) & {1}) FROM {2} "
                      "WHERE {3} LIMIT 1",
                      QuoteName(column.name), is_enum ? 0 : bit - 1, QuoteTableName(shard.name),
                      is_enum ? fmt::format("{} + 0 = {}", QuoteName(column.name), member + 1)
                              : fmt::format("({} + 0) & {} <> 0", QuoteName(column.name), bit)));
      if (rows.empty()) continue;
      const std::vector<std::string> parts =
          is_enum ? std::vector{rows[0][0]} : Split(rows[0][0], ',');
      const auto place = static_cast<std::size_t>(ParseInteger(rows[0][1]).value_or(0));
      if (place >= parts.size() || !IsValidUtf8(parts[place])) continue;
      column.members[member] = parts[place];
      std::erase(column.unknown_members, member);
    }
  }
}

}  // namespace forage::binlog
