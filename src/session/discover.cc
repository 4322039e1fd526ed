// The statements that make partitions of folders which are already there.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/cancellation.h"
#include "base/text.h"
#include "session/folder_pattern.h"
#include "session/partition_spec.h"
#include "session/statements.h"
#include "warehouse/buckets/bucket_declaration.h"

namespace forage {
namespace {

class PartitionFinder {
 public:
  PartitionFinder(const SessionState& session, const Table& table)
      : session_(session), table_(table) {
    for (Partition& partition : session.catalog.ListPartitions(table.name)) {
      known_folders_.insert(partition.location);
      known_.emplace(std::move(partition.values), partition.location);
    }
  }

  // Folders named column=value, a level for each partition column.
  void FindNamed(const Path& folder, const PartitionValues& values) {
    if (values.size() == table_.partition_columns.size()) return Found(folder, values);
    const std::string prefix = ToLower(table_.partition_columns[values.size()].name) + '=';
    for (const FileInfo& entry : Entries(folder)) {
      const std::string name = PercentDecode(entry.path.Name());
      if (!entry.is_folder || !ToLower(name).starts_with(prefix) || name == prefix) {
        Skip(entry.path);
        continue;
      }
      PartitionValues longer = values;
      longer.push_back(name.substr(prefix.size()));
      FindNamed(entry.path, longer);
    }
  }

  void FindMatching(const FolderPattern& pattern, const Path& folder, std::size_t level,
                    const FolderPattern::Captures& captures) {
    if (level == pattern.depth()) {
      PartitionValues values;
      for (const Column& column : table_.partition_columns) {
        values.push_back(captures.at(ToLower(column.name)));
      }
      return Found(folder, values);
    }
    for (const FileInfo& entry : Entries(folder)) {
      FolderPattern::Captures more = captures;
      if (entry.is_folder && pattern.Matches(level, entry.path.Name(), more)) {
        FindMatching(pattern, entry.path, level + 1, more);
      } else {
        Skip(entry.path);
      }
    }
  }

  // The innermost folders that hold files. The last names of their paths are the values.
  void FindInnermost(const Path& folder, const PartitionValues& names) {
    const std::vector<FileInfo> entries = Entries(folder);
    const auto wanted = std::ssize(table_.partition_columns);
    if (!entries.empty() && std::ssize(names) >= wanted &&
        std::ranges::none_of(entries, &FileInfo::is_folder)) {
      return Found(folder, {names.end() - wanted, names.end()});
    }
    for (const FileInfo& entry : entries) {
      if (!entry.is_folder) {
        Skip(entry.path);
        continue;
      }
      PartitionValues longer = names;
      longer.push_back(entry.path.Name());
      FindInnermost(entry.path, longer);
    }
  }

  const std::map<PartitionValues, Path>& known() const { return known_; }
  const std::map<PartitionValues, Path>& found() const { return found_; }

  void PlanAdding(Transaction& transaction) const {
    for (const auto& [values, folder] : found_) {
      Partition partition = {values, columns_, table_.format, folder, {}, table_.bucketing};
      CheckAdoptedBuckets(session_.warehouse, table_, partition);
      transaction.Change(PutPartition{table_.name, std::move(partition)});
    }
  }

  void WarnOfSkipped(std::string_view hint) const {
    if (skipped_.empty()) return;
    session_.output.Warn(fmt::format("no partition takes in {}, such as {}{}",
                                     Counted(std::ssize(skipped_), "path"),
                                     Printable(skipped_.front().ToString()), hint));
  }

 private:
  std::vector<FileInfo> Entries(const Path& folder) const {
    ThrowIfCancelled();
    std::vector<FileInfo> entries = session_.files.List(folder);
    std::erase_if(entries, [&](const FileInfo& entry) {
      const std::string name = entry.path.Name();
      // A partition column's own name may start with an underscore.
      return (IsHiddenName(name) &&
              !FindColumn(table_.partition_columns, name.substr(0, name.find('=')))) ||
             known_folders_.contains(entry.path);
    });
    return entries;
  }

  void Skip(const Path& path) { skipped_.push_back(path); }

  void Found(const Path& folder, const PartitionValues& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!NormalPartitionValue(table_.partition_columns[i].type, values[i])) return Skip(folder);
    }
    if (known_.contains(values)) return Skip(folder);
    const auto [entry, is_new] = found_.emplace(values, folder);
    if (is_new) return;
    throw Error(
        {.cause = fmt::format("{} and {} would both be the partition {}", entry->second.ToString(),
                              folder.ToString(), PartitionName(table_.partition_columns, values)),
         .fix = "a partition is one folder: add a partition column that tells them apart"});
  }

  const SessionState& session_;
  const Table& table_;
  const SharedSchema columns_ = table_.columns;
  std::map<PartitionValues, Path> known_;
  std::set<Path> known_folders_;
  std::map<PartitionValues, Path> found_;
  std::vector<Path> skipped_;
};

FolderPattern CheckedFolderPattern(const Table& table, const hiveql::PathText& text) {
  if (text.text.starts_with('/')) {
    throw ErrorAt(text.position, "the pattern starts in the table's folder", "drop the first /");
  }
  FolderPattern pattern(text.text);
  const std::vector<std::string> names = pattern.CaptureNames();
  for (const Column& column : table.partition_columns) {
    if (std::ranges::find(names, ToLower(column.name)) != names.end()) continue;
    throw ErrorAt(text.position, "the pattern has no {" + column.name + "}",
                  "it must give each partition column a value");
  }
  return pattern;
}

// Hive's report: a heading, then the partitions.
std::string RepairHeading(std::string_view heading, const Table& table,
                          const std::map<PartitionValues, Path>& partitions) {
  std::string line;
  for (const auto& [values, folder] : partitions) {
    line +=
        fmt::format("\t{}:{}", table.name.table, PartitionName(table.partition_columns, values));
  }
  return line.empty() ? line : fmt::format("{}{}\n", heading, line);
}

std::string RepairLines(std::string_view action, const Table& table,
                        const std::map<PartitionValues, Path>& partitions) {
  std::string lines;
  for (const auto& [values, folder] : partitions) {
    lines += fmt::format("Repair: {} {}:{}\n", action, table.name.table,
                         PartitionName(table.partition_columns, values));
  }
  return lines;
}

}  // namespace

void Execute(SessionState& session, const hiveql::RepairTable& repair) {
  Transaction transaction = session.BeginOn(repair.name);
  const Table table = session.GetTable(repair.name);
  if (table.partition_columns.empty()) return;
  PartitionFinder finder(session, table);
  finder.FindNamed(table.location, {});
  std::map<PartitionValues, Path> missing = finder.known();
  std::erase_if(missing, [&](const auto& entry) { return session.files.Exists(entry.second); });

  std::string text = RepairHeading("Partitions not in metastore:", table, finder.found()) +
                     RepairHeading("Partitions missing from filesystem:", table, missing);
  if (repair.adds) {
    finder.PlanAdding(transaction);
    text += RepairLines("Added partition to metastore", table, finder.found());
  }
  if (repair.drops) {
    for (const auto& [values, folder] : missing)
      transaction.Change(DropPartition{table.name, values});
    text += RepairLines("Dropped partition from metastore", table, missing);
  }
  transaction.Commit();
  session.output.Text(text);
  finder.WarnOfSkipped("; ALTER TABLE ... ATTACH PARTITIONS takes folders of any name");
}

void Execute(SessionState& session, const hiveql::AttachPartitions& attach) {
  Transaction transaction = session.BeginOn(attach.name);
  const Table table = session.GetPartitionedTable(attach.name);
  PartitionFinder finder(session, table);
  if (attach.pattern) {
    finder.FindMatching(CheckedFolderPattern(table, *attach.pattern), table.location, 0, {});
  } else {
    finder.FindInnermost(table.location, {});
  }
  finder.PlanAdding(transaction);
  transaction.Commit();
  finder.WarnOfSkipped("");
  session.Report(fmt::format("Attached {} to {}", Counted(std::ssize(finder.found()), "partition"),
                             ShownName(table.name)));
}

}  // namespace forage
