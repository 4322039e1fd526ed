#include "transfer/table/table_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/quoting.h"
#include "base/text.h"
#include "connectors/interface/row_expression.h"
#include "hiveql/syntax/parser.h"
#include "transfer/java_functions.h"
#include "transfer/query.h"
#include "transfer/table/schema_change.h"
#include "transfer/table/table_argument.h"
#include "types/column_lookup.h"
#include "types/projection.h"

namespace forage {
namespace {

// A query's result has no comments, but a table that is made for it should.
Schema WithComments(const hiveql::TranslatedQuery& query) {
  Schema schema = query.schema;
  if (query.scans.size() != 1) return schema;
  const Schema stored = AllColumns(query.scans[0].table);
  const ColumnLookup in_stored(stored);
  for (Column& column : schema) {
    if (const auto index = in_stored.Find(column.name)) column.comment = stored[*index].comment;
  }
  return schema;
}

class QueryRead : public Read {
 public:
  // `table` has no name if the query is the user's own.
  QueryRead(Warehouse& warehouse, const hiveql::Query& query, const TableName& table,
            RowOrder order, std::size_t helper_columns)
      : query_(warehouse, query, table.database, order),
        table_(table),
        helper_columns_(helper_columns) {}

  void Start(const Schema& /*wanted*/) override {}

  SourceDefinition Describe() const override {
    SourceDefinition definition;
    definition.columns = WithComments(query_.translated());
    definition.helper_columns = helper_columns_;
    const std::vector<hiveql::QueryScan>& scans = query_.translated().scans;
    if (scans.size() != 1 || scans[0].table.name != table_) return definition;
    definition.comment = FindProperty(scans[0].table.properties, "comment").value_or("");
    definition.native = RecordedNativeTable(scans[0].table);
    return definition;
  }

  const Schema& schema() const override { return rows_.schema(); }
  std::size_t SplitCount() const override { return rows_.SplitCount(); }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t index) override {
    return rows_.OpenSplit(index);
  }
  void Abort() override { rows_.Abort(); }
  std::optional<std::int64_t> EstimatedRows() const override { return rows_.EstimatedRows(); }
  std::vector<std::string> Notes() const override { return rows_.Notes(); }

 private:
  WarehouseQuery query_;
  Source& rows_ = query_.rows();
  const TableName table_;
  const std::size_t helper_columns_;
};

class AbsentRead : public Read {
 public:
  void Start(const Schema& /*wanted*/) override {}
  const Schema& schema() const override { return schema_; }
  std::size_t SplitCount() const override { return 0; }
  std::unique_ptr<BatchReader> OpenSplit(std::size_t /*index*/) override { return nullptr; }

 private:
  Schema schema_;
};

struct TableSelection {
  TableName table{std::string(kDefaultDatabase), ""};  // A query's tables lie in its database.
  std::vector<std::string> columns;
  std::string where;
  std::string query;
};

class TableInput : public Input {
 public:
  TableInput(TableSelection selection, InputFacts facts) : selection_(std::move(selection)) {
    facts_ = std::move(facts);
    facts_.noun = "a table of the warehouse";
    facts_.columns = selection_.columns;
    facts_.is_filtered = !selection_.where.empty();
    facts_.is_query = !selection_.query.empty();
    if (facts_.is_query || !selection_.table.table.empty()) ParseQuery();
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    if (facts_.is_absent) return std::make_unique<AbsentRead>();
    hiveql::Query query = ParseQuery();
    const std::vector<std::string> helpers = HelperColumns(warehouse, plan);
    for (const std::string& name : helpers) {
      query.select->items.push_back(
          {.expression = hiveql::ParseExpressionText({.text = QuoteName(name)})});
    }
    return std::make_unique<QueryRead>(
        warehouse, query,
        TableName{selection_.table.database, facts_.is_query ? "" : selection_.table.table},
        plan.keeps_order ? RowOrder::kKept : RowOrder::kAny, helpers.size());
  }

  std::vector<SourceTable> ListTables(Warehouse& warehouse) override {
    return TablesOfDatabase(warehouse.catalog(), selection_.table.database);
  }

  std::unique_ptr<Input> OfTable(const std::string& name) const override {
    return NewTableInput({selection_.table.database, name}, selection_.columns, selection_.where);
  }

 private:
  hiveql::Query ParseQuery() const {
    const std::string& text = selection_.query;
    if (text.empty()) return TableQuery(selection_.table, selection_.columns, selection_.where);
    return hiveql::ParseQueryText(
        {.text = text.substr(0, text.find_last_not_of("; \t\r\n") + 1), .name = "--query"});
  }

  // The table's columns that the plan's expressions need, and that the user has not picked.
  std::vector<std::string> HelperColumns(Warehouse& warehouse, const ReadPlan& plan) const {
    if (selection_.columns.empty() || plan.expressions.empty()) return {};
    StandaloneJava java(warehouse);
    CatalogResolver resolver(warehouse.catalog(), selection_.table.database);
    resolver.AllowJava(java.functions);
    const Schema all =
        hiveql::TranslateQuery(TableQuery(selection_.table, {}, ""), resolver).schema;
    std::set<std::size_t> used;
    for (const auto& [flag, text] : plan.expressions) {
      if (const auto column = ColumnNamedBy(all, text)) {
        used.insert(*column);
      } else if (!text.empty()) {
        for (const std::size_t index : TranslateFlag(flag, text, all).used_columns)
          used.insert(index);
      }
    }
    std::vector<std::string> names;
    for (const std::size_t index : used) {
      if (!HasName(selection_.columns, all[index].name)) names.push_back(all[index].name);
    }
    return names;
  }

  const TableSelection selection_;
};

}  // namespace

hiveql::Query TableQuery(const TableName& table, const std::vector<std::string>& columns,
                         const std::string& where) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), QuoteName);
  hiveql::Query query = hiveql::ParseQueryText(
      {.text = fmt::format("SELECT {} FROM {}.{}", names.empty() ? "*" : Join(names, ", "),
                           QuoteName(table.database), QuoteName(table.table)),
       .name = "the export's query"});
  if (!where.empty())
    query.select->where = hiveql::ParseExpressionText({.text = where, .name = "--where"});
  return query;
}

std::vector<SourceTable> TablesOfDatabase(Catalog& catalog, const std::string& database) {
  if (!catalog.FindDatabase(database)) {
    throw UsageError(
        {.cause = "the URL names no table, and there is no database " + Quoted(database),
         .fix = "end the URL with /DATABASE/TABLE, or name a Hive database"});
  }
  std::vector<SourceTable> tables;
  for (const std::string& name : catalog.ListTables(database))
    tables.push_back({name, catalog.GetTable({database, name}).kind == TableKind::kView});
  return tables;
}

const OptionGroups& TableInputOptions() {
  static const OptionGroup kSelection = {
      "",
      {OptionSpec::Sql("query", "HIVEQL", HiveLiteral,
                       "Export this SELECT's rows; TABLE may then be left out")
           .InPlaceOf(Replaces::kSource),
       OptionSpec::Sql("where", "HIVEQL", HiveLiteral, "Only the rows that match")
           .Excludes({"query"})}};
  static const OptionGroups kGroups = {&kSelection, &ColumnsOption()};
  return kGroups;
}

std::unique_ptr<Input> OpenTableInput(const Endpoint& endpoint, bool is_database) {
  const auto& [address, options] = endpoint;
  TableSelection selection;
  selection.columns = options.Names("columns");
  selection.where = options.Text("where");
  selection.query = options.Text("query");

  InputFacts facts;
  facts.name = address;
  facts.identity_suffix = {options.Text("columns"), selection.where, selection.query};
  facts.is_absent = facts.Identity(address).find_first_not_of('\n') == std::string::npos;
  facts.is_database = is_database && !address.empty() && selection.query.empty();
  if (facts.is_database) {
    selection.table.database = DatabaseArgument(address);
  } else if (!address.empty()) {
    selection.table = TableArgument(address);
  }
  return std::make_unique<TableInput>(std::move(selection), std::move(facts));
}

std::unique_ptr<Input> NewTableInput(const TableName& table,
                                     const std::vector<std::string>& columns,
                                     const std::string& where) {
  InputFacts facts;
  facts.name = table.ToString();
  facts.identity_suffix = {where};
  return std::make_unique<TableInput>(TableSelection{table, columns, where}, std::move(facts));
}

}  // namespace forage
