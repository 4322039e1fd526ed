#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "warehouse/table_files.h"

namespace forage {
namespace {

using OrderedJson = nlohmann::ordered_json;

std::string RowsLabel(const FolderContents& contents) {
  return contents.rows ? WithThousands(*contents.rows) : "?";
}

OrderedJson ContentsJson(OrderedJson object, const FolderContents& contents) {
  object["rows"] = contents.rows ? OrderedJson(*contents.rows) : nullptr;
  object["files"] = contents.files;
  object["bytes"] = contents.bytes;
  return object;
}

OrderedJson ColumnsJson(const Schema& columns) {
  OrderedJson list = OrderedJson::array();
  for (const Column& column : columns) {
    list.push_back(
        {{"name", column.name}, {"type", column.type.ToString()}, {"comment", column.comment}});
  }
  return list;
}

void PrintJson(const OrderedJson& json) {
  PrintResult(json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace) + '\n');
}

void ListTables(const std::string& only_database, bool as_json) {
  Warehouse warehouse(LoadSettings());
  Catalog& catalog = warehouse.catalog();
  std::vector<std::vector<std::string>> rows = {{"table", "format", "partitions", "rows", "size"}};
  OrderedJson list = OrderedJson::array();
  const std::vector<std::string> databases =
      only_database.empty() ? catalog.ListDatabases()
                            : std::vector{catalog.GetDatabase(ToLower(only_database)).name};
  InspectTables(warehouse, databases, [&](const TableReport& report) {
    const Table& table = report.table;
    if (!report.is_measured) {
      rows.push_back({table.name.ToString(), FormatLabel(table), "?", "?", "?"});
      list.push_back(
          {{"table", table.name.ToString()}, {"format", FormatLabel(table)}, {"rows", nullptr}});
      return;
    }
    rows.push_back({table.name.ToString(), FormatLabel(table),
                    WithThousands(std::ssize(report.partitions)), RowsLabel(report.total),
                    HumanBytes(report.total.bytes)});
    list.push_back(ContentsJson({{"table", table.name.ToString()},
                                 {"format", FormatLabel(table)},
                                 {"partitions", report.partitions.size()}},
                                report.total));
  });
  if (as_json) {
    PrintJson(list);
  } else if (list.empty()) {
    PrintMessage("There are no tables yet. 'forage import' makes one.");
  } else {
    PrintResult(AlignColumns(rows, "llrrr"));
  }
}

OrderedJson DescriptionJson(const TableReport& report, const FileSystem& files) {
  const Table& table = report.table;
  OrderedJson json = ContentsJson({{"table", table.name.ToString()},
                                   {"format", FormatLabel(table)},
                                   {"location", table.location.ToString()},
                                   {"path", files.MachinePath(table.location)},
                                   {"serde_properties", table.format.serde_properties},
                                   {"properties", table.properties},
                                   {"columns", ColumnsJson(table.columns)},
                                   {"partition_columns", ColumnsJson(table.partition_columns)}},
                                  report.total);
  for (const TableFact& fact : report.facts) json[fact.key] = fact.value;
  OrderedJson& partitions = json["partitions"] = OrderedJson::array();
  for (const auto& [name, values, location, contents] : report.partitions) {
    partitions.push_back(ContentsJson(
        {{"name", name}, {"values", values}, {"location", location.ToString()}}, contents));
  }
  return json;
}

std::string DescriptionText(const TableReport& report, const FileSystem& files) {
  const Table& table = report.table;
  std::vector<std::vector<std::string>> facts = {{"Table", table.name.ToString()},
                                                 {"Format", FormatLabel(table)}};
  if (table.kind == TableKind::kView) {
    facts.push_back({"Query", table.view_text});
  } else if (report.is_measured) {
    facts.push_back({"Location", table.location.ToString()});
    facts.push_back({"On disk", files.MachinePath(table.location)});
    facts.push_back({"Rows", RowsLabel(report.total)});
    facts.push_back(
        {"Size", HumanBytes(report.total.bytes) + " in " + Counted(report.total.files, "file")});
  }
  for (const TableFact& fact : report.facts) facts.push_back({fact.label, fact.value});
  for (const auto& [name, value] : EffectiveProperties(table.format, table.properties)) {
    facts.push_back({"Property", fmt::format("{} = {}", name, value)});
  }

  std::vector<std::vector<std::string>> columns = {{"column", "type"}};
  for (const Column& column : table.columns) {
    columns.push_back({column.name, column.type.ToString(), column.comment});
  }
  for (const Column& column : table.partition_columns) {
    columns.push_back({column.name, column.type.ToString(), "(partition) " + column.comment});
  }
  std::string text = AlignColumns(facts, "ll") + '\n' + AlignColumns(columns, "lll");
  if (report.partitions.empty()) return text;

  std::vector<std::vector<std::string>> partitions = {{"partition", "rows", "files", "size"}};
  for (const auto& [name, values, location, contents] : report.partitions) {
    partitions.push_back(
        {name, RowsLabel(contents), WithThousands(contents.files), HumanBytes(contents.bytes)});
  }
  return text + '\n' + AlignColumns(partitions, "lrrr");
}

void DescribeTable(const std::string& table_name, bool as_json) {
  Warehouse warehouse(LoadSettings());
  const TableName name = TableName::Parse(table_name);
  const TableReport report = InspectTable(warehouse, name);
  if (as_json) {
    PrintJson(DescriptionJson(report, warehouse.files()));
  } else {
    PrintResult(DescriptionText(report, warehouse.files()));
  }
}

struct CatalogArguments {
  std::string name;
  bool as_json = false;
};

}  // namespace

void AddTablesCommand(CLI::App& app) {
  const auto arguments = std::make_shared<CatalogArguments>();
  CLI::App* command = app.add_subcommand("tables", "List the tables, with their rows and sizes");
  command->add_option("database", arguments->name, "Only this database's");
  command->add_flag("--json", arguments->as_json, "Print JSON");
  command->callback([arguments] { ListTables(arguments->name, arguments->as_json); });
}

void AddDescribeCommand(CLI::App& app) {
  const auto arguments = std::make_shared<CatalogArguments>();
  CLI::App* command =
      app.add_subcommand("describe", "Show a table's columns, location and partitions");
  command->add_option("table", arguments->name, "[DATABASE.]TABLE")->required();
  command->add_flag("--json", arguments->as_json, "Print JSON");
  command->callback([arguments] { DescribeTable(arguments->name, arguments->as_json); });
}

}  // namespace forage
