#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "transfer/kafka/table_offsets.h"
#include "transfer/sync/bookmark.h"
#include "warehouse/table_bookmark.h"

namespace forage {
namespace {

struct BookmarkArguments {
  std::string table;
  std::string value;
  std::string topic;
  bool as_json = false;
};

void PrintBookmarkJson(const TableName& name, const std::optional<Bookmark>& bookmark,
                       const TableOffsets& offsets) {
  nlohmann::ordered_json json = {{"table", name.ToString()}, {"value", nullptr}};
  if (bookmark && !bookmark->value.empty()) json["value"] = bookmark->value;
  if (bookmark && !bookmark->is_set_by_hand)
    json.update({{"column", bookmark->column}, {"source", bookmark->source}});
  for (const auto& [topic, mark] : offsets) {
    nlohmann::ordered_json& list = json["offsets"][topic] = mark.offsets;
    for (auto& offset : list) {
      if (offset == kEarliestOffset) offset = "earliest";
    }
  }
  PrintResult(json.dump() + '\n');
}

// In the form that --set takes.
void PrintOffsets(const TableOffsets& offsets) {
  for (const auto& [topic, mark] : offsets) {
    std::vector<std::string> parts;
    parts.reserve(mark.offsets.size());
    for (const std::int64_t offset : mark.offsets) {
      parts.push_back(fmt::format("{}:{}", parts.size(),
                                  offset == kEarliestOffset ? "earliest" : std::to_string(offset)));
    }
    PrintResult(topic + '\t' + (parts.empty() ? "earliest" : Join(parts, ",")) + '\n');
  }
  PrintMessage("The next import of a topic takes each partition from its offset on.");
}

void PrintBookmark(const TableName& name, const std::optional<Bookmark>& bookmark) {
  if (!bookmark) return PrintMessage(name.ToString() + " has no bookmark.");
  if (!bookmark->value.empty()) PrintResult(bookmark->value + '\n');
  if (bookmark->is_set_by_hand) {
    PrintMessage(fmt::format("The next incremental import takes the rows above this value{}.",
                             bookmark->kind == CursorKind::kInteger ? ""
                             : bookmark->may_be_local
                                 ? ", and skips those that the table holds. For a TIMESTAMP it may "
                                   "be in UTC or as the table shows it"
                                 : ", which for a TIMESTAMP is in UTC"));
  } else {
    PrintMessage(fmt::format("{} {} taken from {}{}.",
                             bookmark->value.empty() ? "There is no" : "This is the greatest",
                             bookmark->column, bookmark->source,
                             bookmark->kind == CursorKind::kInstant ? ", in UTC" : ""));
  }
}

void RunBookmark(const BookmarkArguments& arguments) {
  const TableName name = TableArgument(arguments.table);
  Warehouse warehouse(LoadSettings());
  const Path file = BookmarkFile(warehouse.store(), name);
  if (!arguments.value.empty()) {
    const bool sets_offsets = !arguments.topic.empty() || (!warehouse.files().Exists(file) &&
                                                           !ReadOffsets(warehouse, name).empty());
    sets_offsets ? SetOffsets(warehouse, name, arguments.topic, arguments.value)
                 : SetBookmark(warehouse, name, arguments.value);
  }
  const ReadSnapshot snapshot(warehouse.store(), {TableResource(name)});
  const TableOffsets offsets = ReadOffsets(warehouse, name);
  if (offsets.empty()) warehouse.catalog().GetTable(name);
  const std::optional<Bookmark> bookmark = ReadBookmark(warehouse.files(), file);
  if (arguments.as_json) return PrintBookmarkJson(name, bookmark, offsets);
  if (!offsets.empty()) PrintOffsets(offsets);
  if (bookmark || offsets.empty()) PrintBookmark(name, bookmark);
}

}  // namespace

void AddBookmarkCommand(CLI::App& app) {
  const auto arguments = std::make_shared<BookmarkArguments>();
  CLI::App& command = *app.add_subcommand(
      "bookmark", "Show or move the place that incremental and Kafka imports have reached");
  command.add_option("table", arguments->table, "[DATABASE.]TABLE")->required();
  CLI::Option* set = AddText(command, "--set", arguments->value, "VALUE",
                             "Count the rows up to this value as taken; for Kafka, go on at "
                             "PARTITION:OFFSET,... or at the earliest");
  AddText(command, "--topic", arguments->topic, "NAME", "Set the offsets of this topic")
      ->needs(set);
  command.add_flag("--json", arguments->as_json, "Print JSON");
  command.callback([arguments] { RunBookmark(*arguments); });
}

}  // namespace forage
