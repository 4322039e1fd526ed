#include "transfer/database/database_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/console.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "commit/journal.h"
#include "commit/locks.h"
#include "commit/once.h"
#include "commit/receipts.h"
#include "connectors/mysql/shards.h"
#include "transfer/import/run_identity.h"

namespace forage {
namespace {

struct TableImport {
  std::string mysql_name;
  ImportRequest request;
};

bool MatchesAny(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& text) { return mysql::NamePattern(text).Matches(name); });
}

// A mistyped exclusion would copy the very table that was meant to stay behind.
void CheckEachMatches(std::string_view flag, const std::vector<std::string>& patterns,
                      const std::vector<std::string>& names) {
  for (const std::string& pattern : patterns) {
    const auto matches = [&](const std::string& name) { return MatchesAny({pattern}, name); };
    if (std::ranges::any_of(names, matches)) continue;
    throw Error({.place = std::string(flag),
                 .cause = "no table matches " + Quoted(pattern),
                 .fix = NearNameHint(pattern, names, "check the name and its letter case")});
  }
}

std::vector<std::string> ChooseTables(const std::vector<mysql::ListedTable>& listed,
                                      const DatabaseRequest& request,
                                      std::vector<std::string>& notes) {
  std::map<std::string, bool> holds_own_rows;  // Sharded databases have each name many times.
  for (const mysql::ListedTable& table : listed) {
    holds_own_rows[table.address.table] |= !table.IsDerived();
  }
  std::vector<std::string> names;
  names.reserve(holds_own_rows.size());
  for (const auto& entry : holds_own_rows) names.push_back(entry.first);
  CheckEachMatches("--tables", request.tables, names);
  CheckEachMatches("--exclude-tables", request.excluded, names);

  std::vector<std::string> chosen;
  std::vector<std::string> views;
  for (const std::string& name : names) {
    if (MatchesAny(request.excluded, name)) continue;
    if (!request.tables.empty() && !MatchesAny(request.tables, name)) continue;
    const bool is_named = std::ranges::find(request.tables, name) != request.tables.end();
    (holds_own_rows[name] || is_named ? chosen : views).push_back(name);
  }
  if (chosen.empty()) {
    throw Error({.cause = "no table is left to import",
                 .fix = "check --tables and --exclude-tables; a view must be named in --tables"});
  }
  if (!views.empty()) {
    notes.push_back(fmt::format("Left out {}, which only --tables brings: {}.",
                                Counted(std::ssize(views), "view"), Printable(Join(views, ", "))));
  }
  return chosen;
}

std::string NamesFlag(std::string_view flag, std::span<const TableImport> imports) {
  std::vector<std::string> names;
  for (const TableImport& each : imports) names.push_back(each.mysql_name);
  return fmt::format("{} {}", flag, Printable(ShellQuoted(Join(names, ","))));
}

std::string SkippedNote(const std::string& name) {
  return fmt::format("Skipped {}, which an earlier run imported.", name);
}

std::vector<TableImport> PlanTables(Warehouse& warehouse, const DatabaseRequest& request,
                                    std::vector<std::string>& notes) {
  const std::vector<mysql::ListedTable> listed =
      mysql::MatchTables(std::get<mysql::ReadRequest>(request.each.source).address);
  std::vector<TableImport> imports;
  for (const std::string& name : ChooseTables(listed, request, notes)) {
    ImportRequest each = request.each;
    mysql::Address& address = std::get<mysql::ReadRequest>(each.source).address;
    address.table = name;
    address.password = listed[0].address.password;
    each.target.table = ToLower(name);
    if (!each.once.empty()) each.once += '/' + name;
    if (WasCommitted(warehouse.store(), each.once, each.target)) {
      notes.push_back(SkippedNote(name));
    } else {
      imports.push_back({name, std::move(each)});
    }
  }
  return imports;
}

void CheckTables(Warehouse& warehouse, const std::vector<TableImport>& imports) {
  std::map<TableName, std::string> claimed;
  std::vector<TableImport> refused;
  std::optional<Error> first;
  for (const TableImport& each : imports) {
    try {
      CheckObjectName(each.mysql_name);
      const auto [owner, is_free] = claimed.try_emplace(each.request.target, each.mysql_name);
      if (!is_free) {
        throw Error({.cause = "Hive cannot tell its name from " + Quoted(owner->second),
                     .fix = "import it by itself under another name"});
      }
      CheckImport(warehouse, each.request);
    } catch (const PassingError&) {
      throw;
    } catch (const Error& error) {
      ThrowIfCancelled();
      if (error.ExitCode() != 1) throw;
      if (!first) first = error.At("table " + Printable(each.mysql_name));
      refused.push_back(each);
    }
  }
  if (!first) return;
  ErrorText text = first->text();
  text.fix += fmt::format("{}nothing was imported; to leave out the {} refused, add {}",
                          text.fix.empty() ? "" : "; ", Counted(std::ssize(refused), "table"),
                          NamesFlag("--exclude-tables", refused));
  throw Error(text);
}

// Empty unless a second run would add the rows again.
std::string TokenOf(const TableImport& table) { return TransactionOptionsFor(table.request).token; }

// Lets the rerun of an interrupted append go on with the remaining tables. The locks that it
// returns keep a second rerun from appending them too.
Locks LeaveOutAppendedTables(const Store& store, const DatabaseRequest& request,
                             std::vector<TableImport>& imports, std::vector<std::string>& notes) {
  const std::string& database = request.each.target.database;
  const std::string source = std::get<mysql::ReadRequest>(request.each.source).address.ToString();
  const std::string batch = fmt::format("{:016x}", StableHash(source + '\n' + database));
  Locks locks = AcquireLocks(store, {fmt::format("the append {} to {}", batch, database)},
                             LockPurpose::kWrite, "another run of this command");
  std::vector<Resource> tables;
  tables.reserve(imports.size());
  for (const TableImport& each : imports) tables.push_back(TableResource(each.request.target));
  Recover(store, tables);
  Receipts& receipts = *store.receipts;
  // With no table left, this run cannot tell a rerun from the next day's run, and so it asks.
  const bool has_work = !std::ranges::all_of(
      imports, [&](const TableImport& each) { return receipts.WasMade(store, TokenOf(each)); });
  receipts.BeginBatch(store, batch);
  std::erase_if(imports, [&](const TableImport& each) {
    try {
      receipts.Check(store, TokenOf(each), has_work ? batch : "");
      return false;
    } catch (const AlreadyCommitted&) {
      notes.push_back(SkippedNote(each.mysql_name));
      return true;
    }
  });
  receipts.EndEarlierBatches(store, batch);
  return locks;
}

// forage 0.2 left a folder here for a killed append, and committed each table under a key.
Path OldRunsFolder(const Store& store, const DatabaseRequest& request) {
  const auto& read = std::get<mysql::ReadRequest>(request.each.source);
  const std::string identity =
      Join({read.address.ToString(), read.address.socket, read.selection.where,
            request.each.target.database, Join(request.tables, ","), Join(request.excluded, ",")},
           "\n");
  return store.control_folder / fmt::format("appends/{:016x}", StableHash(identity));
}

void LeaveOutTablesOfOldRun(const Store& store, const DatabaseRequest& request,
                            std::vector<TableImport>& imports, std::vector<std::string>& notes) {
  for (const FileInfo& run : store.files.List(OldRunsFolder(store, request))) {
    std::erase_if(imports, [&](const TableImport& each) {
      if (!WasCommitted(store, fmt::format("append {}/{}", run.path.Name(), each.mysql_name)))
        return false;
      notes.push_back(SkippedNote(each.mysql_name));
      return true;
    });
  }
}

// Called while `failure`, of the table after the first `done`, is being handled.
[[noreturn]] void FailMidway(const std::exception& failure, std::span<const TableImport> imports,
                             std::size_t done) {
  const std::string place = "table " + imports[done].mysql_name;
  const auto* error = dynamic_cast<const Error*>(&failure);
  // Its rows may be in the table, so it is not among the rest.
  const bool is_unknown = dynamic_cast<const CommitUnknown*>(&failure) != nullptr;
  if (done == 0 && !is_unknown) {
    if (error != nullptr && typeid(*error) == typeid(Error)) throw error->At(place);
    throw;
  }
  const auto rest = imports.subspan(is_unknown ? done + 1 : done);
  const std::string fix = TokenOf(imports[done]).empty()
                              ? "then import the rest with " + NamesFlag("--tables", rest)
                              : "then run the same command again, which imports only the rest";
  throw CommitUnknown({.place = fmt::format("only {} of {} tables were imported, and those stay",
                                            done, imports.size()),
                       .cause = fmt::format("{}: {}", place, failure.what()),
                       .fix = rest.empty() ? "" : fix});
}

}  // namespace

std::vector<std::string> ImportDatabase(
    Warehouse& warehouse, const DatabaseRequest& request,
    const std::function<void(const ImportSummary&)>& on_imported) {
  std::vector<std::string> notes;
  std::vector<TableImport> imports = PlanTables(warehouse, request, notes);
  CheckTables(warehouse, imports);
  const Store& store = warehouse.store();
  const bool is_append = !imports.empty() && !TokenOf(imports[0]).empty();
  Locks locks;
  if (is_append) {
    locks = LeaveOutAppendedTables(store, request, imports, notes);
    LeaveOutTablesOfOldRun(store, request, imports, notes);
  }
  for (std::size_t done = 0; done < imports.size(); ++done) {
    try {
      on_imported(Import(warehouse, imports[done].request));
    } catch (const AlreadyCommitted&) {  // By another run, since the tables were planned.
      notes.push_back(SkippedNote(imports[done].mysql_name));
    } catch (const std::exception& failure) {
      FailMidway(failure, imports, done);
    }
  }
  if (is_append) store.files.Remove(OldRunsFolder(store, request));
  return notes;
}

}  // namespace forage
