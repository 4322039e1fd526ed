#include "transfer/sync/table_survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/shell_words.h"
#include "base/text.h"
#include "transfer/sync/copy_checkpoint.h"

namespace forage {
namespace {

void SetAside(SyncedTable& table, TablePhase phase, std::string reason) {
  table.AwaitCopy(std::move(reason));
  table.phase = phase;
}

// `exists` is false if the source lacks it now.
void SurveyTable(const SyncChoices& choices, const std::string& name, bool exists,
                 SyncedTable& table) {
  if (!choices.Takes(name)) return SetAside(table, TablePhase::kLeftOut, "it is no longer chosen");
  if (table.IsLive()) {  // If it is gone, the log still has its last changes.
    if (choices.IsServedBy(table.layout, name)) {
      table.layout = choices.LayoutOf(name);
    } else if (exists) {
      table.AwaitCopyAtOnce("--partition-by or --keep has changed");
    }
  } else if (!exists) {
    SetAside(table, TablePhase::kDropped, "the source no longer has it");
  } else if (table.phase == TablePhase::kDropped) {
    table.AwaitCopy("the source has it again");
  } else if (table.phase == TablePhase::kLeftOut) {
    table.AwaitCopyAtOnce("it is chosen again");
  }
}

}  // namespace

void SurveyTables(const std::vector<std::string>& listed, SyncState& state) {
  const std::set<std::string> existing(listed.begin(), listed.end());
  for (const std::string& name : listed) {
    if (state.choices.Takes(name)) state.tables.try_emplace(name);
  }
  for (auto& [name, table] : state.tables)
    SurveyTable(state.choices, name, existing.contains(name), table);
  std::erase_if(state.tables, [](const auto& entry) {
    return entry.second.copies == 0 && !entry.second.NeedsCopy();
  });
}

void CheckChosenNames(const SyncChoices& given, const SyncState& state,
                      std::vector<std::string> listed) {
  for (const auto& entry : state.tables) listed.push_back(entry.first);
  const auto check = [&](std::string_view flag, const auto& names_of) {
    // A name that was accepted before may have lost its last table since.
    std::vector<std::string> names = names_of(given);
    const std::vector<std::string> known = names_of(state.choices);
    std::erase_if(names, [&](const auto& name) { return std::ranges::count(known, name) > 0; });
    CheckEachMatches(flag, names, listed);
  };
  check("--tables", [](const SyncChoices& each) { return each.Tables().tables; });
  check("--exclude-tables", [](const SyncChoices& each) { return each.Tables().excluded; });
  check("--partition-by", [](const SyncChoices& each) { return each.PartitionedTables(); });
}

std::vector<std::string> TablesMatching(const std::vector<std::string>& patterns,
                                        const SyncState& state) {
  std::vector<std::string> names;
  for (const auto& [name, table] : state.tables) {
    if (!table.IsSetAside()) names.push_back(name);
  }
  CheckEachMatches("--reload", patterns, names);
  std::erase_if(names, [&](const std::string& name) {
    return patterns.empty() || !TableChoice{patterns}.Takes(name);
  });
  return names;
}

void CheckTargetNames(const SyncState& state, const std::string& table) {
  const std::vector<TableName> own = TablesFedBy(state, table);
  try {
    CheckObjectName(own.front().table);
  } catch (const Error& error) {
    throw Error({.cause = error.text().cause,
                 .fix = "give it a sync of its own, into a table of another name"});
  }
  const bool was_copied = state.tables.at(table).copies > 0;
  for (const auto& [other, entry] : state.tables) {
    // Of two that clash, one that has been copied keeps its name.
    if (other == table || (was_copied && entry.copies == 0)) continue;
    const std::vector<TableName> theirs = TablesFedBy(state, other);
    const auto shared = std::ranges::find_first_of(own, theirs);
    if (shared == own.end()) continue;
    throw Error(
        {.cause = fmt::format("it and {} would both go to {}", Quoted(other), shared->ToString()),
         .fix = entry.IsSetAside() ? "drop or rename that table, which is no longer synced" : ""});
  }
}

Error WithFixToLeaveOut(ErrorText text, const SyncState& state,
                        const std::vector<std::string>& tables) {
  if (!state.target.table.empty()) return Error(text);
  std::vector<std::string> excluded = state.choices.Tables().excluded;  // The flag replaces them.
  excluded.insert(excluded.end(), tables.begin(), tables.end());
  text.fix +=
      fmt::format("{}to sync without {}, add --exclude-tables {}", text.fix.empty() ? "" : "; ",
                  tables.size() == 1 ? "it" : Counted(std::ssize(tables), "such table"),
                  Printable(ShellQuoted(Join(excluded, ","))));
  return Error(text);
}

}  // namespace forage
