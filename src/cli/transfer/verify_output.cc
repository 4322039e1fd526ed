#include "cli/transfer/verify_output.h"

#include <fmt/format.h>

#include "base/console.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr std::size_t kPartitionsListedMax = 40;

std::string VerdictLine(const VerifyWords& words, const VerifyReport& report) {
  const auto& [source, target] = words;
  const std::string compared =
      fmt::format("{} of {}{}", Counted(report.source_rows, "row"),
                  Counted(std::ssize(report.columns), "column"),
                  report.partitions == 0 ? "" : " in " + Counted(report.partitions, "partition"));
  if (report.Agrees())
    return fmt::format("{} agrees with {}: {}.\n", target.name, source.name, compared);
  if (report.differing.empty()) {
    return fmt::format("{} differs from {}, though what could be compared agrees: {}.\n",
                       target.name, source.name, compared);
  }
  return fmt::format("{} differs from {}{}: {} has {}, and {} {}.\n", target.name, source.name,
                     report.partitions == 0
                         ? ""
                         : fmt::format(" in {} of {}", WithThousands(std::ssize(report.differing)),
                                       Counted(report.partitions, "partition")),
                     source.phrase, Counted(report.source_rows, "row"), target.phrase,
                     WithThousands(report.target_rows));
}

// `what` is "Columns" or "Tables".
std::string OnlyInLine(std::string_view what, const SideWords& side,
                       const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return fmt::format("{} only in {}: {}.\n", what, side.phrase, Printable(Join(names, ", ")));
}

std::string UnfitLine(const SideWords& side, const UnfitValues& unfit) {
  if (!unfit.first) return "";
  const ErrorText& first = unfit.first->text();
  return fmt::format(
      "{}{} has {} that {}, first at {}: {}.\n", ToUpper(side.phrase.substr(0, 1)),
      side.phrase.substr(1), Counted(unfit.count, side.has_records ? "record" : "value"),
      side.has_records ? "cannot be a row" : "no Hive table can hold", first.place, first.cause);
}

std::string ColumnFindings(const VerifyWords& words, const VerifyReport& report) {
  std::string text = OnlyInLine("Columns", words.source, report.only_in_source) +
                     OnlyInLine("Columns", words.target, report.only_in_target);
  if (!text.empty()) text += "If that is meant, name the columns to compare with --columns.\n";
  return text + UnfitLine(words.source, report.unfit_in_source) +
         UnfitLine(words.target, report.unfit_in_target);
}

std::string PartitionLines(const VerifyWords& words, const VerifyReport& report) {
  if (report.partitions == 0 || report.differing.empty()) return "";
  std::vector<std::vector<std::string>> lines = {
      {"partition", "rows in " + words.source.phrase, "in " + words.target.phrase, ""}};
  for (const DifferingPartition& each : report.differing) {
    if (lines.size() > kPartitionsListedMax) break;
    lines.push_back({each.name, WithThousands(each.source_rows), WithThousands(each.target_rows),
                     each.source_rows == each.target_rows ? "values differ" : ""});
  }
  std::string text = '\n' + AlignColumns(lines, "lrrl");
  if (const auto more = std::ssize(report.differing) - (std::ssize(lines) - 1); more > 0) {
    text += fmt::format("... and {} more, which --json lists\n", WithThousands(more));
  }
  return text;
}

std::string RowLines(const VerifyWords& words, const VerifyReport& report) {
  if (report.rows.empty()) return "";
  std::vector<std::vector<std::string>> lines = {{"extra in"}};
  std::ranges::copy(report.columns, std::back_inserter(lines[0]));
  for (const ExtraRow& row : report.rows) {
    std::vector<std::string>& line = lines.emplace_back();
    line.push_back(fmt::format("{}{}",
                               row.side == Side::kSource ? words.source.word : words.target.word,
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

std::string VerifyReportText(const VerifyWords& words, const VerifyReport& report) {
  return VerdictLine(words, report) + ColumnFindings(words, report) +
         PartitionLines(words, report) + RowLines(words, report);
}

nlohmann::ordered_json VerifyReportJson(const VerifyWords& words, const VerifyReport& report) {
  using Json = nlohmann::ordered_json;
  const std::string source = ToLower(words.source.word);
  const std::string target = ToLower(words.target.word);
  Json partitions = Json::array();
  for (const DifferingPartition& each : report.differing) {
    if (each.name.empty()) continue;
    partitions.push_back({{"partition", each.name},
                          {"rows", each.source_rows},
                          {target + "_rows", each.target_rows}});
  }
  Json rows = Json::array();
  for (const ExtraRow& row : report.rows) {
    Json values = Json::object();
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      values[report.columns[i]] = row.values[i].text ? Json(*row.values[i].text) : Json();
    }
    rows.push_back({{"extra_in", row.side == Side::kSource ? source : target},
                    {"copies", row.copies},
                    {"values", values},
                    {"changed_columns", row.changed_columns}});
  }
  Json json = Json::object();
  if (words.source.name != words.source.word) json[source] = words.source.name;
  json.update({{target, words.target.name},
               {"agrees", report.Agrees()},
               {"rows", report.source_rows},
               {target + "_rows", report.target_rows},
               {"partitions", report.partitions},
               {"columns", report.columns},
               {"differing_partitions", partitions},
               {"differing_rows", rows},
               {"columns_only_in_" + source, report.only_in_source},
               {"columns_only_in_" + target, report.only_in_target},
               {"unfit_values", report.unfit_in_source.count + report.unfit_in_target.count}});
  return json;
}

std::string DatabaseVerdictText(const VerifyWords& words, const TablePairs& tables,
                                std::int64_t differing_tables) {
  const std::int64_t unpaired =
      std::ssize(tables.only_in_source) + std::ssize(tables.only_in_target);
  const std::string all = Counted(std::ssize(tables.shared) + unpaired, "table");
  if (differing_tables + unpaired == 0)
    return fmt::format("{} agrees with {}: {}.\n", words.target.name, words.source.name, all);
  return OnlyInLine("Tables", words.source, tables.only_in_source) +
         OnlyInLine("Tables", words.target, tables.only_in_target) +
         fmt::format("{} differs from {} in {} of {}.\n", words.target.name, words.source.name,
                     WithThousands(differing_tables + unpaired), all);
}

}  // namespace forage
