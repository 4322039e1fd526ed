#include "cli/transfer/verify_output.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "base/console.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::size_t kPartitionsListedMax = 40;

std::string VerdictLine(const TableName& table, const VerifyReport& report) {
  const std::string compared =
      fmt::format("{} of {}{}", Counted(report.mysql_rows, "row"),
                  Counted(std::ssize(report.columns), "column"),
                  report.partitions == 0 ? "" : " in " + Counted(report.partitions, "partition"));
  if (report.Agrees())
    return fmt::format("{} agrees with MySQL: {}.\n", table.ToString(), compared);
  if (report.differing.empty()) {
    return fmt::format("{} differs from MySQL, though what could be compared agrees: {}.\n",
                       table.ToString(), compared);
  }
  return fmt::format("{} differs from MySQL{}: MySQL has {}, and the table {}.\n", table.ToString(),
                     report.partitions == 0
                         ? ""
                         : fmt::format(" in {} of {}", WithThousands(std::ssize(report.differing)),
                                       Counted(report.partitions, "partition")),
                     Counted(report.mysql_rows, "row"), WithThousands(report.table_rows));
}

std::string ColumnFindings(const VerifyReport& report) {
  std::string text;
  if (!report.only_in_mysql.empty()) {
    text +=
        fmt::format("Columns only in MySQL: {}.\n", Printable(Join(report.only_in_mysql, ", ")));
  }
  if (!report.only_in_table.empty()) {
    text += fmt::format("Columns only in the table: {}.\n", Join(report.only_in_table, ", "));
  }
  if (!text.empty()) text += "If that is meant, name the columns to compare with --columns.\n";
  if (report.unfit.first) {
    const ErrorText& first = report.unfit.first->text();
    text += fmt::format("MySQL has {} that no Hive table can hold, first at {}: {}.\n",
                        Counted(report.unfit.count, "value"), first.place, first.cause);
  }
  return text;
}

std::string PartitionLines(const VerifyReport& report) {
  if (report.partitions == 0 || report.differing.empty()) return "";
  std::vector<std::vector<std::string>> lines = {
      {"partition", "rows in MySQL", "in the table", ""}};
  for (const DifferingPartition& each : report.differing) {
    if (lines.size() > kPartitionsListedMax) break;
    lines.push_back({each.name, WithThousands(each.mysql_rows), WithThousands(each.table_rows),
                     each.mysql_rows == each.table_rows ? "values differ" : ""});
  }
  std::string text = '\n' + AlignColumns(lines, "lrrl");
  if (const auto more = std::ssize(report.differing) - (std::ssize(lines) - 1); more > 0) {
    text += fmt::format("... and {} more, which --json lists\n", WithThousands(more));
  }
  return text;
}

std::string RowLines(const VerifyReport& report) {
  if (report.rows.empty()) return "";
  std::vector<std::vector<std::string>> lines = {{"extra in"}};
  std::ranges::copy(report.columns, std::back_inserter(lines[0]));
  for (const ExtraRow& row : report.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    line.push_back(fmt::format("{}{}", row.side == Side::kMysql ? "MySQL" : "table",
                               row.copies == 1 ? "" : fmt::format(" x{}", row.copies)));
    for (const auto& [text, is_text] : row.values) {
      line.push_back(!text ? "NULL" : is_text ? '\'' + *text + '\'' : *text);
    }
    if (!row.changed_columns.empty()) line.push_back("<- " + Join(row.changed_columns, ", "));
  }
  return "\nSome of the rows that differ:\n" +
         AlignColumns(lines, std::string(report.columns.size() + 2, 'l'));
}

}  // namespace

std::string VerifyReportText(const TableName& table, const VerifyReport& report) {
  return VerdictLine(table, report) + ColumnFindings(report) + PartitionLines(report) +
         RowLines(report);
}

std::string VerifyReportJson(const TableName& table, const VerifyReport& report, double seconds) {
  using Json = nlohmann::ordered_json;
  Json partitions = Json::array();
  for (const DifferingPartition& each : report.differing) {
    if (each.name.empty()) continue;
    partitions.push_back(
        {{"partition", each.name}, {"rows", each.mysql_rows}, {"table_rows", each.table_rows}});
  }
  Json rows = Json::array();
  for (const ExtraRow& row : report.rows) {
    Json values = Json::object();
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      values[report.columns[i]] = row.values[i].text ? Json(*row.values[i].text) : Json();
    }
    rows.push_back({{"extra_in", row.side == Side::kMysql ? "mysql" : "table"},
                    {"copies", row.copies},
                    {"values", values},
                    {"changed_columns", row.changed_columns}});
  }
  const Json json = {{"table", table.ToString()},
                     {"agrees", report.Agrees()},
                     {"rows", report.mysql_rows},
                     {"table_rows", report.table_rows},
                     {"partitions", report.partitions},
                     {"columns", report.columns},
                     {"differing_partitions", partitions},
                     {"differing_rows", rows},
                     {"columns_only_in_mysql", report.only_in_mysql},
                     {"columns_only_in_table", report.only_in_table},
                     {"unfit_values", report.unfit.count},
                     {"seconds", std::round(seconds * 1000) / 1000},
                     {"notes", report.notes}};
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace forage
