#include <fmt/format.h>

#include <ctime>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "catalog/iceberg_table.h"
#include "hiveql/statements/clauses.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/writes.h"
#include "types/column_lookup.h"
#include "warehouse/buckets/bucket_declaration.h"

namespace forage {
namespace {

StorageFormat DefaultStorageFormat(const SessionState& session, bool is_external) {
  std::string name = session.settings.Get("hive.default.fileformat.managed");
  if (is_external || EqualsIgnoreCase(name, "none")) {
    name = session.settings.Get("hive.default.fileformat");
  }
  hiveql::TokenCursor cursor({name});
  StorageFormat format = ParseFileFormat(cursor);
  ApplyRcFileSetting(session, {.stored_as = format}, format);
  return format;
}

// A table LIKE another is of the same kind, unless it asks for files.
const TableStore& StoreOfNewTable(const hiveql::CreateTable& create,
                                  const std::optional<Table>& model) {
  const hiveql::StorageClause& storage = create.storage;
  if (storage.stored_as) return StoreWith(HandlerWithSerde(storage.stored_as->serde));
  const bool asks_for_files = create.is_temporary || create.location || !storage.serde.empty() ||
                              !storage.serde_properties.empty();
  return StoreWith(model && !asks_for_files ? HandlerOf(*model) : nullptr);
}

// The properties that settings give a new table, where its statement does not.
void AddDefaultProperties(const SessionState& session, const std::optional<Table>& model,
                          Properties& properties) {
  const std::string copied = session.settings.Get("hive.ddl.createtablelike.properties.whitelist");
  for (const std::string& name : Split(copied, ',')) {
    if (const auto value = model ? FindProperty(model->properties, name) : std::nullopt)
      properties.emplace(name, *value);
  }
  for (const std::string& pair :
       Split(session.settings.Get("hive.table.parameters.default"), ',')) {
    if (const std::size_t equals = pair.find('='); equals != std::string::npos)
      properties.emplace(pair.substr(0, equals), pair.substr(equals + 1));
  }
}

void MakePartitionColumns(const std::vector<hiveql::Name>& names, Table& table) {
  for (const hiveql::Name& name : names) {
    const std::optional<std::size_t> index = FindColumn(table.columns, name.text);
    if (!index) {
      throw ErrorAt(name.position, "the table has no column " + Quoted(name.text),
                    NearNameHint(name.text, ColumnNames(table.columns), "write its type after it"));
    }
    if (table.columns.size() == 1)
      throw ErrorAt(name.position, "a table needs a column that is not a partition column");
    table.partition_columns.push_back(table.columns[*index]);
    table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(*index));
  }
}

// All but its name and its place.
Table DefinedTable(const SessionState& session, const hiveql::CreateTable& create) {
  Table table = {.kind = create.is_external ? TableKind::kExternal : TableKind::kManaged,
                 .columns = create.query ? ColumnsOfQuery(session, *create.query) : create.columns,
                 .partition_columns = create.partition_columns,
                 .format = DefaultStorageFormat(session, create.is_external),
                 .properties = create.properties,
                 .created_seconds = std::time(nullptr),
                 .partitioning = create.partitioning,
                 .bucketing = create.bucketing};
  std::optional<Table> model;
  if (create.query) {
    for (Column& column : table.columns) column.comment.clear();
  } else if (create.like) {
    model = session.GetTableOrView(*create.like);
    table.columns = model->columns;
    table.partition_columns = model->partition_columns;
  }
  MakePartitionColumns(create.partition_names, table);
  AddDefaultProperties(session, model, table.properties);
  const TableStore& store = StoreOfNewTable(create, model);
  if (const StorageHandler* handler = store.handler()) {
    table.format = {.serde = handler->serde, .serde_properties = create.storage.serde_properties};
    table.properties[kStorageHandlerProperty] = handler->class_name;
  }
  if (!create.partitioning.empty()) CheckMayHavePartitioning(table, create.name.position);
  const bool is_like_model = model && model->kind != TableKind::kView && &StoreOf(*model) == &store;
  store.Define(create, is_like_model ? &*model : nullptr, table);
  ApplyRcFileSetting(session, create.storage, table.format);
  if (table.bucketing && !IsNativeTable(table)) SuspendBucketing(table, "");
  if (!create.is_external) ApplyExternalProperty(table);
  table.properties.erase("EXTERNAL");
  table.properties.erase("transient_lastDdlTime");
  return table;
}

// Partition columns come last in a table, but may stand anywhere in its query.
Schema ColumnsInQueryOrder(const SessionState& session, const hiveql::CreateTable& create,
                           const Table& table) {
  if (create.partition_names.empty()) return table.columns;
  const Schema all = AllColumns(table);
  Schema columns = ColumnsOfQuery(session, create.query.value());
  const ColumnLookup in_all(all);
  for (Column& column : columns) column = all[in_all.Find(column.name).value()];
  return columns;
}

Error AlreadyExists(const hiveql::TableReference& reference, const Table& existing) {
  return ErrorAt(
      reference.position,
      fmt::format("the {} {} already exists", existing.kind == TableKind::kView ? "view" : "table",
                  ShownName(existing.name)),
      "drop it first, or add IF NOT EXISTS");
}

Schema ColumnsOfView(const hiveql::CreateView& create, Schema columns) {
  if (create.columns.empty()) return columns;
  if (create.columns.size() != columns.size()) {
    throw ErrorAt(create.name.position,
                  fmt::format("the view names {}, but its query gives {}",
                              Counted(std::ssize(create.columns), "column"), columns.size()));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i] = {create.columns[i].name, columns[i].type, create.columns[i].comment};
  }
  return columns;
}

}  // namespace

void Execute(SessionState& session, const hiveql::CreateTable& create) {
  const hiveql::Name database_name = {create.name.position, session.Qualify(create.name).database};
  std::optional<Database> hidden;
  if (create.is_temporary) hidden = session.temporary_tables.DatabaseFor(database_name.text);
  const TableName name = {hidden ? hidden->name : database_name.text,
                          session.Qualify(create.name).table};
  std::vector<Resource> resources = {TableResource(name)};
  if (!create.query) resources.push_back(DatabaseResource(name.database));
  Transaction transaction = session.Begin(resources);

  const Database database = hidden.value_or(session.GetDatabase(database_name));
  if (const std::optional<Table> existing = session.catalog.FindTable(name)) {
    if (create.if_not_exists) return;
    throw AlreadyExists(create.name, *existing);
  }
  Table table = DefinedTable(session, create);
  table.name = name;
  TakeAvroColumns(session.files, table);
  CheckTableDefinition(table);
  CheckMayBeTransactional(session, table);
  table.location = create.location ? ResolvePath(*create.location)
                                   : NewTableLocation(session.files, database, name.table);
  if (hidden) transaction.Change(PutDatabase{*hidden});
  const TableStore& store = StoreOf(table);
  store.Create(session.ForStores(), transaction, create, table, [&] {
    if (create.query) {
      QueryWrite write = {
          &*create.query, {.table = table}, ColumnsInQueryOrder(session, create, table)};
      write.creates_table = true;
      return WriteAndCommit(session, transaction, {write});
    }
    // A table that names its metadata exists already, and the store has only registered it.
    if (!IsIceberg(table) || MetadataLocationOf(table).empty())
      store.Record(session.warehouse, transaction, table);
    transaction.Commit();
    const std::string outside = store.OutsideName(table);
    session.Report("Created " + ShownName(name) + (outside.empty() ? "" : ", on " + outside));
  });
}

void Execute(SessionState& session, const hiveql::CreateView& create) {
  const TableName users_name = session.Qualify(create.name);
  TableName name = create.must_exist ? session.Resolve(users_name) : users_name;
  std::optional<Database> hidden;
  if (create.is_temporary || name != users_name) {
    hidden = session.temporary_tables.DatabaseFor(users_name.database);
    name.database = hidden->name;
  }
  Transaction transaction = session.Begin({TableResource(name), DatabaseResource(name.database)});
  session.GetDatabase({create.name.position, users_name.database});
  if (create.must_exist) session.GetTableOrView(create.name);
  const std::optional<Table> existing = session.catalog.FindTable(name);
  if (existing && create.if_not_exists) return;
  if (existing && (!create.replaces || existing->kind != TableKind::kView)) {
    throw AlreadyExists(create.name, *existing);
  }

  SessionResolver resolver(session);
  Table view = {.name = name,
                .kind = TableKind::kView,
                .columns = ColumnsOfView(create, TranslateQuery(create.query, resolver).schema),
                .properties = create.properties,
                .view_text = ExpandViewText(create.query, resolver),
                .created_seconds = existing ? existing->created_seconds : std::time(nullptr)};
  if (existing) view.properties.insert(existing->properties.begin(), existing->properties.end());
  for (const auto& [used, table] : resolver.found()) {
    if (used == name || used == users_name)
      throw ErrorAt(create.name.position, "the view would select from itself");
    if (hidden || !IsTemporaryDatabase(used.database)) continue;
    throw ErrorAt(create.name.position, "a view cannot use the temporary table " + ShownName(used));
  }
  CheckTableDefinition(view);
  if (hidden) transaction.Change(PutDatabase{*hidden});
  transaction.Change(PutTable{view});
  transaction.Commit();
  session.Report((existing ? "Replaced the view " : "Created the view ") + ShownName(name));
}

}  // namespace forage
