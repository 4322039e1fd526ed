#include "transfer/sync/sync_choices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/name_pattern.h"
#include "base/text.h"
#include "formats/format_table.h"
#include "formats/text/text_layout.h"
#include "transfer/table/table_output.h"

namespace forage {
namespace {

constexpr const char* kDefaultSyncFormat = "iceberg";
// The source's options that are remembered. The others say how to connect, and may be secret.
constexpr std::array kRememberedOfSource = {"jobs", "max-rate", "shard-column", "time-zone"};
// These decide the values or the files of every table.
constexpr std::array kFixedChoices = {"format", "shard-column", "time-zone"};

// Of "TABLE:SPEC".
std::string TableOfPartitionText(const std::string& text) { return text.substr(0, text.find(':')); }
std::string SpecOfPartitionText(const std::string& text) { return text.substr(text.find(':') + 1); }

std::vector<std::string> GivenPartitionTexts(const Options& own, bool is_database) {
  std::vector<std::string> texts;
  for (const std::string& given : own.Texts("partition-by")) {
    const std::string text = is_database ? given : "*:" + given;
    const std::size_t colon = text.find_first_of(":=(");
    if (colon == 0 || colon == std::string::npos || text[colon] != ':') {
      throw UsageError({"--partition-by " + Quoted(given), "it names no table",
                        "write TABLE:SPEC, as in 'orders:month(created)'"});
    }
    if (colon + 1 < text.size()) PartitionSpec::Parse(SpecOfPartitionText(text));
    texts.push_back(text);
  }
  return texts;
}

std::vector<std::string> GivenKeptTables(const Options& own) {
  std::vector<std::string> kept;
  for (const std::string& text : own.Texts("keep")) {
    for (const std::string& word : ColumnList(ToLower(text))) {
      if (word != "history" && word != "changes" && word != "none")
        throw UsageError({"--keep", "it cannot keep " + Quoted(word), "give history or changes"});
      if (word != "none" && std::ranges::count(kept, word) == 0) kept.push_back(word);
    }
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace

const OptionGroup& SyncOptions() {
  static const OptionGroup kGroup = {
      "WHAT TO KEEP IN SYNC (remembered for later runs)",
      {OptionSpec::Text("tables", "A,B*", "Only these tables"),
       OptionSpec::Text("exclude-tables", "A,B*", "Not these tables").MayBeBlank(),
       OptionSpec::Choice("format", ImportFormatNames(), "Of the tables (iceberg)"),
       OptionSpec::Text("partition-by", "TABLE:SPEC",
                        "As for an import, as in 'orders:month(created)'; repeats")
           .Repeats(),
       OptionSpec::Text("keep", "history,changes",
                        "Beside each table, keep every version of its rows, or its changes")
           .Repeats()}};
  return kGroup;
}

SyncChoices SyncChoices::Given(const Options& own, const Options& of_source, bool is_database) {
  if (!is_database) own.Refuse({"tables", "exclude-tables"}, "a URL that names a table");
  Values values;
  for (const char* name : {"tables", "exclude-tables"}) {
    if (own.Has(name)) values[name] = own.Names(name);
  }
  if (own.Has("format")) values["format"] = own.Texts("format");
  if (own.Has("keep")) values["keep"] = GivenKeptTables(own);
  if (own.Has("partition-by")) values["partition-by"] = GivenPartitionTexts(own, is_database);
  for (const char* name : kRememberedOfSource) {
    if (of_source.Has(name)) values[name] = of_source.Texts(name);
  }
  return SyncChoices(std::move(values));
}

SyncChoices SyncChoices::With(const SyncChoices& given) const {
  Values values = given.values_;
  values.insert(values_.begin(), values_.end());
  values.try_emplace("format", std::vector<std::string>{kDefaultSyncFormat});

  // The tables that are not named again keep their partitioning.
  const std::vector<std::string> named = given.PartitionedTables();
  std::vector<std::string> texts;
  std::vector<std::string> replaced;
  for (const std::string& text : Texts("partition-by"))
    (std::ranges::count(named, TableOfPartitionText(text)) > 0 ? replaced : texts).push_back(text);
  std::ranges::copy_if(given.Texts("partition-by"), std::back_inserter(texts),
                       [](const std::string& text) { return !SpecOfPartitionText(text).empty(); });
  // Their order counts, so repeating some of them must not move those to the end.
  values["partition-by"] = replaced == given.Texts("partition-by") ? Texts("partition-by") : texts;
  return SyncChoices(std::move(values));
}

void SyncChoices::CheckMayReplace(const SyncChoices& earlier, const std::string& target) const {
  for (const char* name : kFixedChoices) {
    const std::vector<std::string>& was = earlier.Texts(name);
    if (Texts(name) == was) continue;
    throw Error({.place = target,
                 .cause = was.empty() ? fmt::format("it is synced without --{}", name)
                                      : fmt::format("it is synced with --{} {}", name,
                                                    Printable(was.front())),
                 .fix = fmt::format("leave out --{}, or drop its tables to start again", name)});
  }
}

void SyncChoices::FillIn(Options& of_source) const {
  for (const char* name : kRememberedOfSource) {
    if (!of_source.Has(name)) of_source.Declare(name, of_source.Flag(name), Texts(name));
  }
}

TableChoice SyncChoices::Tables() const { return {Texts("tables"), Texts("exclude-tables")}; }

bool SyncChoices::Takes(const std::string& table) const { return Tables().Takes(table); }

bool SyncChoices::Keeps(std::string_view what) const {
  return std::ranges::count(Texts("keep"), what) > 0;
}

ImportShape SyncChoices::ShapeOf(const std::string& table) const {
  ImportShape shape;
  ChooseImportFormat(Texts("format").at(0), shape);
  if (shape.format && SpecOf(*shape.format).is_delimited) {
    shape.storage = StorageFormat::Of(*shape.format);
    TurnOnEscaping(shape.storage->serde_properties);  // That cannot be done once it holds rows.
  }
  for (const std::string& text : PartitionTextsOf(table))
    shape.partition_by.push_back(PartitionSpec::Parse(text));
  return shape;
}

std::vector<std::string> SyncChoices::PartitionedTables() const {
  std::vector<std::string> tables;
  std::ranges::transform(Texts("partition-by"), std::back_inserter(tables), TableOfPartitionText);
  return tables;
}

std::string SyncChoices::LayoutOf(const std::string& table) const {
  return Join(Texts("keep"), ",") + ';' + Join(PartitionTextsOf(table), ";");
}

bool SyncChoices::IsServedBy(const std::string& layout, const std::string& table) const {
  const std::size_t end = layout.find(';');
  return layout.substr(end + 1) == Join(PartitionTextsOf(table), ";") &&
         std::ranges::includes(Split(layout.substr(0, end), ','), Texts("keep"));
}

const std::vector<std::string>& SyncChoices::Texts(const std::string& name) const {
  static const std::vector<std::string> kNone;
  const auto found = values_.find(name);
  return found == values_.end() ? kNone : found->second;
}

std::vector<std::string> SyncChoices::PartitionTextsOf(const std::string& table) const {
  std::vector<std::string> specs;
  for (const std::string& text : Texts("partition-by")) {
    if (NamePattern(TableOfPartitionText(text)).Matches(table))
      specs.push_back(SpecOfPartitionText(text));
  }
  return specs;
}

}  // namespace forage
