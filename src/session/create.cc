#include <fmt/format.h>

#include <ctime>

#include "base/text.h"
#include "catalog/hbase_table.h"
#include "hiveql/statements/clauses.h"
#include "session/hbase_tables.h"
#include "session/statements.h"
#include "session/table_rules.h"
#include "session/writes.h"
#include "warehouse/time_encoding.h"

namespace forage {
namespace {

StorageFormat DefaultStorageFormat(const SessionState& session, bool is_external) {
  std::string name = session.settings.Get("hive.default.fileformat.managed");
  if (is_external || EqualsIgnoreCase(name, "none")) {
    name = session.settings.Get("hive.default.fileformat");
  }
  hiveql::TokenCursor cursor({name});
  return ParseFileFormat(cursor);
}

// A table LIKE one in HBase gets the same mapping onto a table of its own, unless it asks for
// files.
void TakeFormatOfModel(const hiveql::CreateTable& create, const Table& model, Table& table) {
  if (model.kind == TableKind::kView) return;
  if (!IsHBaseTable(model)) {
    table.format = model.format;
    return;
  }
  const hiveql::StorageClause& storage = create.storage;
  const bool asks_for_files = create.is_temporary || create.location || !storage.serde.empty() ||
                              !storage.serde_properties.empty();
  if (storage.stored_as ? storage.stored_as->serde != kHBaseSerde : asks_for_files) return;
  table.format = model.format;
  table.format.serde_properties.erase(kHBaseNameProperty);
  for (const char* name : {hbase::kMappingProperty, hbase::kStorageTypeProperty}) {
    if (const auto value = FindProperty(model.properties, name)) {
      table.properties.try_emplace(name, *value);
    }
  }
}

// All but its name and its place.
Table DefinedTable(const SessionState& session, const hiveql::CreateTable& create) {
  Table table = {.kind = create.is_external ? TableKind::kExternal : TableKind::kManaged,
                 .columns = create.query ? ColumnsOfQuery(session, *create.query) : create.columns,
                 .partition_columns = create.partition_columns,
                 .format = DefaultStorageFormat(session, create.is_external),
                 .properties = create.properties,
                 .created_seconds = std::time(nullptr)};
  if (create.query) {
    for (Column& column : table.columns) column.comment.clear();
  } else if (create.like) {
    const Table model = session.GetTableOrView(*create.like);
    table.columns = model.columns;
    table.partition_columns = model.partition_columns;
    TakeFormatOfModel(create, model, table);
  }
  const std::optional<StorageFormat>& stored_as = create.storage.stored_as;
  if (stored_as.value_or(table.format).serde == kHBaseSerde) {
    Properties properties = create.storage.serde_properties;
    if (table.format.serde == kHBaseSerde) properties.merge(table.format.serde_properties);
    table.format = {.serde = kHBaseSerde, .serde_properties = std::move(properties)};
    DefineHBaseTable(create, table);
  } else {
    ApplyStorageClause(create.storage, table.format);
    FitColumnsToFormat(table.format, table.columns);
  }
  if (!create.is_external) ApplyExternalProperty(table);
  table.properties.erase("EXTERNAL");
  table.properties.erase("transient_lastDdlTime");
  return table;
}

void WarnOfSurprises(const SessionState& session, const Table& table) {
  if (table.properties.contains(hiveql::kBucketingProperty)) {
    session.output.Warn(ShownName(table.name) +
                        " is not bucketed: CLUSTERED BY is kept only as a property");
  }
  const std::string delimiter =
      FindProperty(table.format.serde_properties, "field.delim").value_or("");
  if (table.format.Kind() == FileFormat::kText && delimiter.size() > 1 &&
      !ParseInteger(delimiter)) {
    session.output.Warn("as in Hive, only one byte of " + Quoted(delimiter) + " separates fields");
  }
}

void CreateHBaseTable(const SessionState& session, const hiveql::CreateTable& create,
                      Transaction& transaction, Table& table) {
  CreateInHBase(session, table, create.query.has_value(), [&] {
    transaction.Change(PutTable{table});
    if (create.query) {
      return WriteAndCommit(session, transaction,
                            {{.query = &*create.query,
                              .write = {.table = table},
                              .given_columns = table.columns,
                              .creates_table = true}});
    }
    transaction.Commit();
    session.Report(
        fmt::format("Created {}, on HBase's {}", ShownName(table.name), HBaseNameOf(table)));
  });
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
  CheckTableDefinition(table);
  if (IsHBaseTable(table)) {
    table.location = Warehouse::DefaultLocation(database, name.table);
    return CreateHBaseTable(session, create, transaction, table);
  }
  PlaceTable(session, table,
             create.location ? ResolvePath(*create.location)
                             : Warehouse::DefaultLocation(database, name.table));
  WarnOfSurprises(session, table);
  RecordParquetTimes(session.warehouse, table);
  if (hidden) transaction.Change(PutDatabase{*hidden});

  if (!create.query) {
    transaction.MakeFolder(table.location);
    transaction.Change(PutTable{table});
    transaction.Commit();
    return session.Report("Created " + ShownName(name));
  }
  if (!session.files.ListDataFiles(table.location).empty()) {
    throw ErrorAt(create.name.position, table.location.ToString() + " already holds files",
                  "remove them, or give the table another LOCATION");
  }
  WriteAndCommit(session, transaction, {{&*create.query, {.table = table}, table.columns}});
}

void Execute(SessionState& session, const hiveql::CreateView& create) {
  const TableName name = session.Qualify(create.name);
  Transaction transaction = session.Begin({TableResource(name), DatabaseResource(name.database)});
  session.GetDatabase({create.name.position, name.database});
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
    if (used == name) throw ErrorAt(create.name.position, "the view would select from itself");
    if (!IsTemporaryDatabase(used.database)) continue;
    throw ErrorAt(create.name.position, "a view cannot use the temporary table " + ShownName(used));
  }
  CheckTableDefinition(view);
  transaction.Change(PutTable{view});
  transaction.Commit();
  session.Report((existing ? "Replaced the view " : "Created the view ") + ShownName(name));
}

}  // namespace forage
