#include <fmt/chrono.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "commit/trash_folder.h"
#include "warehouse/restore.h"
#include "warehouse/table_upkeep.h"

namespace forage {
namespace {

struct RestoreArguments {
  std::string subject;
  std::optional<std::int64_t> snapshot_id;
  bool lists = false;
  bool purges = false;
  bool force = false;
  bool as_json = false;
};

std::string UtcText(std::int64_t seconds) {
  return fmt::format("{:%F %T}", std::chrono::sys_seconds(std::chrono::seconds(seconds)));
}

std::int64_t KeptBytes(FileSystem& files, const TrashEntry& entry) {
  std::int64_t bytes = 0;
  for (const FileInfo& file : files.ListDataFiles(entry.folder)) bytes += file.size_bytes;
  return bytes;
}

void PrintTrash(const Store& store, const std::vector<TrashEntry>& entries, bool as_json) {
  std::vector<std::vector<std::string>> rows = {
      {"id", "what", "size", "removed (UTC)", "kept until", "by"}};
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const TrashEntry& entry : entries) {
    const std::int64_t bytes = KeptBytes(store.files, entry);
    const auto& row = rows.emplace_back(std::vector{
        ShortId(entry), DescribeEntry(store, entry), HumanBytes(bytes),
        UtcText(entry.created_seconds), UtcText(entry.expires_seconds), entry.description});
    list.push_back({{"id", row[0]},
                    {"what", row[1]},
                    {"bytes", bytes},
                    {"removed", row[3]},
                    {"expires", row[4]},
                    {"by", row[5]}});
  }
  if (as_json) return PrintResult(list.dump() + '\n');
  if (entries.empty()) return PrintMessage("The trash is empty.");
  PrintResult(AlignColumns(rows, "llrlll"));
}

void PrintSnapshots(const std::vector<ListedSnapshot>& snapshots, bool as_json) {
  std::vector<std::vector<std::string>> rows = {
      {"snapshot", "committed (UTC)", "operation", "rows", "by", ""}};
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const ListedSnapshot& snapshot : snapshots) {
    std::vector<std::string> marks = snapshot.refs;
    if (snapshot.is_current) marks.insert(marks.begin(), "current");
    const auto& row = rows.emplace_back(std::vector<std::string>{
        std::to_string(snapshot.id), UtcText(snapshot.committed_ms / 1000),
        Printable(snapshot.operation), snapshot.rows ? WithThousands(*snapshot.rows) : "",
        snapshot.is_by_forage ? "forage" : "another program", Printable(Join(marks, ", "))});
    // An id is text, since it does not fit JavaScript's numbers.
    list.push_back({{"snapshot", row[0]},
                    {"committed", row[1]},
                    {"operation", row[2]},
                    {"rows", snapshot.rows ? nlohmann::ordered_json(*snapshot.rows) : nullptr},
                    {"by", row[4]},
                    {"current", snapshot.is_current},
                    {"refs", snapshot.refs}});
  }
  PrintResult(as_json ? list.dump() + '\n' : AlignColumns(rows, "lllrll"));
}

std::optional<Table> FindTableWithSnapshots(Warehouse& warehouse, const std::string& subject) {
  try {
    std::optional<Table> table = warehouse.catalog().FindTable(TableName::Parse(subject));
    return table && StoreOf(*table).upkeep() != nullptr ? table : std::nullopt;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kTransient || error.kind() == ErrorKind::kCancelled) throw;
    return std::nullopt;  // It is a path, or a table that forage cannot read.
  }
}

// False if the trash is to answer.
bool RestoreFromSnapshots(Warehouse& warehouse, const RestoreArguments& arguments) {
  const std::optional<Table> table = FindTableWithSnapshots(warehouse, arguments.subject);
  if (!table && arguments.snapshot_id)
    throw Error({.cause = Quoted(arguments.subject) + " is not an Iceberg table"});
  if (!table) return false;
  const TableUpkeep& upkeep = *StoreOf(*table).upkeep();
  const std::vector<TrashEntry> entries = FindInTrashByName(warehouse.store(), arguments.subject);
  if (arguments.lists || arguments.as_json) {
    PrintSnapshots(upkeep.ListSnapshots(warehouse, *table), arguments.as_json);
    if (!entries.empty() && !arguments.as_json) PrintTrash(warehouse.store(), entries, false);
    return true;
  }
  const std::optional<std::string> report =
      upkeep.RollBack(warehouse, table->name, arguments.snapshot_id, arguments.force);
  if (report) PrintMessage(*report);
  if (report || !entries.empty()) return report.has_value();
  throw Error({.cause = ShownName(table->name) + " keeps no snapshot from before its last change",
               .fix = "--list shows those that it keeps"});
}

void RunRestore(const RestoreArguments& arguments) {
  Warehouse warehouse(LoadSettings());
  const Store& store = warehouse.store();
  if (arguments.purges || IsTrashDueForExpiry(store)) ExpireTrash(store);
  const bool is_all = arguments.subject.empty();
  if (!is_all && !arguments.purges && RestoreFromSnapshots(warehouse, arguments)) return;
  const bool lists = is_all || arguments.lists || arguments.as_json;
  const std::vector<TrashEntry> entries =
      is_all ? ListTrash(store)
             : FindInTrash(store, arguments.subject,
                           /*wants_only_newest=*/!lists && !arguments.purges);
  if (entries.empty() && !is_all) {
    throw Error({.cause = "the trash holds nothing of " + Quoted(arguments.subject),
                 .fix = "'forage restore' lists what it holds"});
  }
  if (arguments.purges) {
    PurgeTrash(store, entries);
    return PrintMessage(
        fmt::format("Deleted {} from the trash.", Counted(std::ssize(entries), "item")));
  }
  if (lists) return PrintTrash(store, entries, arguments.as_json);
  const TrashEntry& entry = entries.front();
  Restore(warehouse, entry, arguments.force);
  PrintMessage(fmt::format("Restored {}, as it was at {} UTC.", DescribeEntry(store, entry),
                           UtcText(entry.created_seconds)));
}

}  // namespace

void AddRestoreCommand(CLI::App& app) {
  const auto arguments = std::make_shared<RestoreArguments>();
  CLI::App& command =
      *app.add_subcommand("restore", "Bring back what was dropped, replaced or removed");
  CLI::Option* what =
      AddText(command, "what", arguments->subject, "",
              "A table, a database, a path or an id; with none, it lists the trash");
  CLI::Option* list = command.add_flag("--list", arguments->lists,
                                       "Only list its snapshots, or what the trash holds of it");
  CLI::Option* json = command.add_flag("--json", arguments->as_json, "Only list, as JSON");
  CLI::Option* snapshot =
      command
          .add_option("--snapshot", arguments->snapshot_id, "Of an Iceberg table, this snapshot")
          ->type_name("ID")
          ->needs(what)
          ->excludes(list, json);
  command.add_flag("--force", arguments->force, "Displace what has been written since");
  command
      .add_flag("--purge", arguments->purges,
                "Delete it from the trash for good; with no name, everything")
      ->excludes(list, json, snapshot);
  command.callback([arguments] { RunRestore(*arguments); });
}

}  // namespace forage
