#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/transfer/declared_flags.h"
#include "connectors/interface/bookmark.h"
#include "connectors/interface/offsets.h"
#include "connectors/interface/taken_files.h"
#include "connectors/registry/registry.h"
#include "transfer/home_checkpoint.h"
#include "transfer/table/table_argument.h"
#include "transfer/table/table_checkpoints.h"

namespace forage {
namespace {

struct BookmarkArguments {
  std::string table;
  std::string value;
  std::string topic;
  bool as_json = false;
};

void PrintBookmarkJson(const std::string& name, const std::optional<Bookmark>& bookmark,
                       const OffsetsByTopic& offsets, const TakenFiles& files) {
  nlohmann::ordered_json json = {{"table", name}, {"value", nullptr}};
  if (bookmark && !bookmark->value.empty()) json["value"] = bookmark->value;
  if (bookmark && !bookmark->is_set_by_hand)
    json.update({{"column", bookmark->column}, {"source", bookmark->source}});
  for (const auto& [topic, read] : offsets) {
    nlohmann::ordered_json& list = json["offsets"][topic] = read.offsets;
    for (auto& offset : list) {
      if (offset == kEarliestOffset) offset = "earliest";
    }
  }
  for (const auto& [path, file] : files)
    json["files"].push_back({{"path", path}, {"bytes", file.size_bytes}});
  PrintResult(json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
}

void PrintTakenFiles(const std::string& name, const TakenFiles& files) {
  std::string lines;
  for (const auto& [path, file] : files)
    lines += fmt::format("{}\t{}\n", Printable(path), file.size_bytes);
  PrintResult(lines);
  PrintMessage(fmt::format("{} has taken {}, which --new-files leaves out.", name,
                           Counted(std::ssize(files), "file")));
}

// In the form that --set takes.
void PrintOffsets(const OffsetsByTopic& offsets) {
  for (const auto& [topic, read] : offsets) {
    std::vector<std::string> parts;
    parts.reserve(read.offsets.size());
    for (const std::int64_t offset : read.offsets) {
      parts.push_back(fmt::format("{}:{}", parts.size(),
                                  offset == kEarliestOffset ? "earliest" : std::to_string(offset)));
    }
    PrintResult(topic + '\t' + (parts.empty() ? "earliest" : Join(parts, ",")) + '\n');
  }
  PrintMessage("The next import of a topic takes each partition from its offset on.");
}

void PrintBookmark(const std::string& name, const std::optional<Bookmark>& bookmark) {
  if (!bookmark) return PrintMessage(name + " has no bookmark.");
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

using CheckpointEdit = std::function<nlohmann::json(const std::optional<StoredCheckpoint>&)>;

// The checkpoints of a table of the warehouse, or of an outside target.
class TargetCheckpoints {
 public:
  explicit TargetCheckpoints(const std::string& address) {
    if (SchemeOf(address).empty()) {
      table_ = TableArgument(address);
    } else {
      const Connector& connector = ConnectorToWrite(address);
      output_ = connector.output.open({address, NoValuesFor(connector.output.options)});
    }
    warehouse_.emplace(LoadSettings());
  }

  std::string name() const { return output_ ? output_->facts().name : table_.ToString(); }
  bool is_outside() const { return output_ != nullptr; }

  std::optional<StoredCheckpoint> Get(CheckpointKind kind) {
    if (output_) return HomeCheckpoint(*warehouse_, *output_, InputOfKind(kind)).stored();
    const ReadSnapshot snapshot(warehouse_->store(), table_);
    Warehouse frozen = warehouse_->AsOf(snapshot);
    return ReadTableCheckpoint(frozen, table_, kind);
  }

  void Set(CheckpointKind kind, const CheckpointEdit& edit) {
    if (!output_) return SetTableCheckpoint(*warehouse_, table_, kind, edit);
    const InputFacts input = InputOfKind(kind);
    HomeCheckpoint home(*warehouse_, *output_, input);
    home.SetByHand(edit(home.stored()));
  }

  void CheckTableExists() {
    if (!output_) warehouse_->catalog().GetTable(table_);
  }

 private:
  static InputFacts InputOfKind(CheckpointKind kind) {
    InputFacts input;
    input.checkpoint = kind;
    return input;
  }

  TableName table_;
  std::unique_ptr<Output> output_;
  std::optional<Warehouse> warehouse_;
};

void SetCheckpoint(TargetCheckpoints& target, const BookmarkArguments& arguments) {
  const bool sets_offsets = !arguments.topic.empty() || (!target.Get(CheckpointKind::kBookmark) &&
                                                         target.Get(CheckpointKind::kOffsets));
  if (!sets_offsets) {
    return target.Set(CheckpointKind::kBookmark, [&](const auto& stored) {
      Bookmark bookmark = BookmarkSetByHand(BookmarkIn(stored), arguments.value);
      // Only a table of the warehouse can skip the rows that an earlier start brings again.
      bookmark.may_be_local &= !target.is_outside();
      return HeaderOf(bookmark);
    });
  }
  target.Set(CheckpointKind::kOffsets, [&](const auto& stored) {
    OffsetsByTopic offsets = OffsetsIn(stored);
    if (arguments.topic.empty() && offsets.size() != 1)
      throw UsageError({target.name(), "it is not filled from one topic", "name it with --topic"});
    const std::string topic = arguments.topic.empty() ? offsets.begin()->first : arguments.topic;
    CheckTopicName(topic);
    SetByHand(offsets[topic], arguments.value);
    return HeaderOf(offsets);
  });
}

void RunBookmark(const BookmarkArguments& arguments) {
  TargetCheckpoints target(arguments.table);
  if (!arguments.value.empty()) SetCheckpoint(target, arguments);
  const std::string name = target.name();
  const OffsetsByTopic offsets = OffsetsIn(target.Get(CheckpointKind::kOffsets));
  if (offsets.empty()) target.CheckTableExists();
  const TakenFiles files = FilesIn(target.Get(CheckpointKind::kFiles));
  const std::optional<Bookmark> bookmark = BookmarkIn(target.Get(CheckpointKind::kBookmark));
  if (arguments.as_json) return PrintBookmarkJson(name, bookmark, offsets, files);
  if (!offsets.empty()) PrintOffsets(offsets);
  if (!files.empty()) PrintTakenFiles(name, files);
  if (bookmark || (offsets.empty() && files.empty())) PrintBookmark(name, bookmark);
}

}  // namespace

void AddBookmarkCommand(CLI::App& app) {
  const auto arguments = std::make_shared<BookmarkArguments>();
  CLI::App& command = *app.add_subcommand(
      "bookmark",
      "Show or move the place that incremental, Kafka and --new-files imports have reached");
  command.add_option("table", arguments->table, "[DATABASE.]TABLE, or the URL of a copy's target")
      ->required();
  CLI::Option* set = AddText(command, "--set", arguments->value, "VALUE",
                             "Count the rows up to this value as taken; for Kafka, go on at "
                             "PARTITION:OFFSET,... or at the earliest");
  AddText(command, "--topic", arguments->topic, "NAME", "Set the offsets of this topic")
      ->needs(set);
  command.add_flag("--json", arguments->as_json, "Print JSON");
  command.callback([arguments] { RunBookmark(*arguments); });
}

}  // namespace forage
