#include "connectors/mysql/binlog/ddl_follower.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "connectors/mysql/innodb/known_charsets.h"

namespace forage::binlog {
namespace {

constexpr const char* kNewMergeTable = "it has become a part of a MERGE table";

// Empty if some of its bytes are no characters. MariaDB's own collations are all of UTF-8.
std::optional<std::string_view> StatementInUtf8(std::string_view text, std::uint32_t collation,
                                                ByteBuffer& buffer) {
  constexpr std::uint32_t kWithoutPadding = 1024;  // MariaDB adds this to a collation's number.
  const auto* known = innodb::FindCharset(
      collation / kWithoutPadding == 1 ? collation - kWithoutPadding : collation);
  const auto is_ascii = [](unsigned char byte) { return byte < 0x80; };
  if (known == nullptr || std::ranges::all_of(text, is_ascii)) return text;
  const auto charset = OpenCharset(*known);
  if (!charset) return text;
  if (!charset->AppendUtf8(text, buffer)) return std::nullopt;
  return buffer.view();
}

Schema HiveColumnsOf(const TableDefinition& definition) {
  Schema columns;
  for (const ColumnDefinition& column : definition.columns) columns.push_back(column.HiveColumn());
  return columns;
}

// One shard may be ahead of the others by new columns, which are NULL in their rows.
void AddShardColumns(const Shard& shard, const AlteredTable& altered, Schema& columns) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < altered.old_names.size(); ++i) {
    const Column column = altered.definition.columns[i].HiveColumn();
    const auto index = FindColumn(columns, column.name);
    if (!index) columns.push_back(column);
    if (index && columns[*index].type != column.type) break;
    if (altered.old_names[i] == column.name) ++kept;
    if (i + 1 == altered.old_names.size() && kept == shard.definition.columns.size()) return;
  }
  throw Error(
      {.cause = "the columns of its shard " + Printable(shard.name.Text()) + " were changed"});
}

}  // namespace

void DdlFollower::Take(const Event& event, bool is_mariadb) {
  using Kind = Statement::Kind;
  const QueryEvent query(event);
  const QueryEvent::Session session = query.ReadSession();
  ByteBuffer buffer;
  const auto text = StatementInUtf8(query.text, session.client_collation, buffer);
  const auto parse = [&](std::string_view sql) {
    return ParseStatement(sql, {session.sql_mode, is_mariadb, session.has_explicit_defaults},
                          std::string(query.database));
  };
  const Statement statement = parse(text.value_or(query.text));
  if (statement.kind == Kind::kWrite) return Write(statement, session, event.seconds);
  // A temporary table hides the table of its name. Only its CREATE and its DROP say TEMPORARY.
  const bool may_be_temporary = (event.flags & Event::kUsesTemporaryTable) != 0 &&
                                statement.kind != Kind::kDropTables &&
                                statement.kind != Kind::kCreateTable;
  if (statement.kind != Kind::kCreateTrigger &&
      (!text || query.error_code != 0 || may_be_temporary)) {
    for (const TableName& name : statement.tables)
      Reload(name, "the log does not show for certain what a statement did to it");
  }
  is_from_gh_ost_ = query.text.find("/* gh-ost */") != std::string_view::npos;
  Follow(statement);
  // The server writes some of these itself, and then in UTF-8 whatever the client uses.
  const bool may_be_servers =
      statement.kind == Kind::kDropTables || statement.kind == Kind::kCreateTable;
  if (!may_be_servers || !text || *text == query.text || !IsValidUtf8(query.text)) return;
  const Statement other = parse(query.text);
  if (other.kind == statement.kind && other.tables != statement.tables) Follow(other);
}

void DdlFollower::Follow(const Statement& statement) {
  for (const TableName& name : statement.merged) Reload(name, kNewMergeTable);
  switch (statement.kind) {
    case Statement::Kind::kCreateTable:
      return Create(statement);
    case Statement::Kind::kAlterTable:
      return AlterTable(statement);
    case Statement::Kind::kRenameTables:
      return Rename(statement.tables);
    case Statement::Kind::kDropTables:
      for (const TableName& name : statement.tables) Vanish(name, "it was dropped");
      return;
    case Statement::Kind::kDropDatabase:
      return DropDatabase(statement.tables[0].database);
    case Statement::Kind::kTruncate:
      return Truncate(statement.tables[0]);
    case Statement::Kind::kCreateTrigger:
      return NoteTrigger(statement);
    default:
      return;
  }
}

void DdlFollower::Create(const Statement& statement) {
  const TableName& name = statement.tables[0];
  if (statement.is_conditional && Active(name).table != nullptr) return;
  Reload(name, "it was created anew");
  ReloadChildren(name, "a table that it refers to was created anew");
  if (statement.model) ReloadMerged(*statement.model, kNewMergeTable);
  BeginShadow(statement);
  Appear(name, &statement);
}

void DdlFollower::AlterTable(const Statement& statement) {
  const TableName& name = statement.tables[0];
  const Alteration& alteration = statement.alteration;
  if (const ShardOf target = Active(name); target.table != nullptr) {
    try {
      Replace(target, Alter(target.shard->definition, alteration), std::nullopt);
    } catch (const Error& error) {
      tables_.Reload(*target.table, error.text().cause);
    }
  }
  AlterCascades(name, alteration);
  AlterShadow(name, alteration);
  for (const TableName& other : alteration.others) Reload(other, alteration.unlogged);
  if (alteration.created) Appear(*alteration.created, nullptr);
  if (alteration.new_name) Rename({name, *alteration.new_name});
}

// One statement may move tables through names that it frees on the way.
void DdlFollower::Rename(const std::vector<TableName>& names) {
  const TableScope& scope = tables_.scope();
  struct Move {
    TableName name;
    std::optional<TableName> holds;  // The first name of the table that now has this one.
  };
  std::map<TableName, Move> moves;
  for (std::size_t i = 0; i + 1 < names.size(); i += 2) {
    Move& from = moves.try_emplace(scope.Folded(names[i]), names[i], names[i]).first->second;
    const std::optional<TableName> moved = std::exchange(from.holds, std::nullopt);
    moves[scope.Folded(names[i + 1])] = {names[i + 1], moved};
  }
  std::erase_if(moves, [&](const auto& entry) {
    return entry.second.holds && scope.Folded(*entry.second.holds) == entry.first;
  });
  for (const auto& [folded, move] : moves) {
    ReloadChildren(move.name, "a table that it refers to was renamed");
    if (!move.holds) continue;
    const ShardOf target = Active(move.name);
    if (target.table == nullptr) {
      Appear(move.name, nullptr);
    } else if (!SwapInShadow(target, *move.holds)) {
      tables_.Reload(*target.table, "another table was renamed to take its place");
    }
  }
  for (const auto& [folded, move] : moves) {
    if (!move.holds) Vanish(move.name, "it was renamed");
    ForgetShadow(move.name);
  }
}

void DdlFollower::Truncate(const TableName& name) {
  ReloadMerged(name, "a MERGE table that it is a part of was emptied");
  ForgetShadow(name);
  const auto [table, shard] = Active(name);
  if (table == nullptr) return;
  if (table->stored.shards.size() > 1)
    return tables_.Reload(*table, "its shard " + Printable(name.Text()) + " was emptied");
  tables_.Truncate(*table);
  if (shard->shadow) ForgetShadow(TableName(shard->shadow->name));
}

void DdlFollower::DropDatabase(const std::string& database) {
  const TableScope& scope = tables_.scope();
  const std::string folded = scope.Folded({database, ""}).database;
  for (Followed& table : tables_.all()) {
    const auto dropped = std::ranges::count_if(table.stored.shards, [&](const Shard& shard) {
      return scope.Folded(shard.name).database == folded;
    });
    if (dropped == 0 || !tables_.IsActive(table)) continue;
    tables_.Reload(table, "the database " + Printable(database) + " was dropped",
                   dropped == std::ssize(table.stored.shards) ? LogEvent::Kind::kDropped
                                                              : LogEvent::Kind::kReload);
  }
}

void DdlFollower::Appear(const TableName& name, const Statement* creation) {
  const std::optional<std::string> table_name = tables_.scope().TableOf(name);
  if (!table_name) return;
  Followed* table = tables_.Find(*table_name);
  if (table == nullptr || table->is_stopped) {
    if (announces_(name, *table_name)) tables_.Emit(LogEvent::Kind::kCreated, *table_name);
  } else if (tables_.IsActive(*table)) {
    AddShard(*table, name, creation == nullptr ? Statement() : *creation);
  }
}

// An empty shard that is like the others needs no copy.
void DdlFollower::AddShard(Followed& table, const TableName& name, const Statement& creation) {
  std::optional<TableDefinition> definition = creation.definition;
  if (creation.model) {
    const ShardOf model = Active(*creation.model);
    if (model.table != nullptr) definition = model.shard->definition;
  }
  const TableDefinition& usual = table.stored.shards[0].definition;
  if (!definition || !creation.cascades.empty() || !HoldsSameValues(*definition, usual)) {
    return tables_.Reload(table, "it has a new shard, " + Printable(name.Text()));
  }
  const TableScope& scope = tables_.scope();
  table.stored.shards.push_back(
      {scope.lower_case_table_names == 1 ? scope.Folded(name) : name, std::move(*definition)});
  tables_.Restate(table);
}

void DdlFollower::Vanish(const TableName& name, const std::string& reason) {
  ForgetShadow(name);
  Followed* table = Active(name).table;
  if (table == nullptr) return;
  if (table->stored.shards.size() > 1)
    return tables_.Reload(*table, "its shard " + Printable(name.Text()) + " is gone");
  tables_.Reload(*table, reason, LogEvent::Kind::kDropped);
}

void DdlFollower::Replace(ShardOf target, AlteredTable altered,
                          std::optional<std::int64_t> row_count) {
  StoredTable& stored = target.table->stored;
  const bool names_shards = !stored.shard_column.empty();
  if (names_shards && altered.definition.Find(stored.shard_column))
    throw Error({.cause = "it has a new column of the shard column's name"});
  Schema columns = HiveColumnsOf(altered.definition);
  std::vector<std::string> old_names = altered.old_names;
  if (stored.shards.size() > 1) {
    columns.assign(stored.columns.begin(), stored.columns.end() - (names_shards ? 1 : 0));
    old_names = ColumnNames(columns);
    AddShardColumns(*target.shard, altered, columns);
    old_names.resize(columns.size());
  } else if (!stored.key.empty()) {
    std::ranges::copy(altered.definition.key.columns, stored.key.begin());
  }
  if (names_shards) {
    columns.push_back(stored.columns.back());
    old_names.push_back(stored.shard_column);
  }
  stored.columns = std::move(columns);
  target.shard->definition = std::move(altered.definition);
  target.shard->shadow.reset();
  tables_.Redefine(*target.table, std::move(old_names), row_count);
}

void DdlFollower::Reload(const TableName& name, const std::string& reason) {
  if (Followed* table = Active(name).table) tables_.Reload(*table, reason);
}

DdlFollower::ShardOf DdlFollower::Active(const TableName& name) const {
  const ShardOf found = tables_.FindShard(name);
  return found.table != nullptr && tables_.IsActive(*found.table) ? found : ShardOf();
}

}  // namespace forage::binlog
