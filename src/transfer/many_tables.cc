#include "transfer/many_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "base/cancellation.h"
#include "base/name_pattern.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "commit/journal.h"
#include "commit/locks.h"
#include "commit/once.h"
#include "commit/receipts.h"
#include "connectors/interface/session_reuse.h"
#include "transfer/transfer.h"

namespace forage {
namespace {

struct TableTransfer {
  std::string name;  // In the source.
  std::unique_ptr<Input> input;
  std::unique_ptr<Output> output;
  TransferOptions options;

  // Empty unless a second run would add the rows again.
  std::string Token() const { return output->AppendToken(input->facts(), options); }
};

bool MatchesAny(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(
      patterns, [&](const std::string& text) { return NamePattern(text).Matches(name); });
}

std::string NamesFlag(std::string_view flag, const std::vector<std::string>& names) {
  return fmt::format("{} {}", flag, Printable(ShellQuoted(Join(names, ","))));
}

class DatabaseTransfer {
 public:
  DatabaseTransfer(Warehouse& warehouse, Input& input, Output& output, const TableChoice& choice,
                   const Verb& verb)
      : warehouse_(warehouse), input_(input), output_(output), choice_(choice), verb_(verb) {}

  std::vector<std::string> Run(const TransferOptions& options,
                               const std::function<void(const Report&)>& on_table) {
    PlanTables(options);
    RehearseTables();
    const bool is_append = !tables_.empty() && !tables_[0].Token().empty();
    Locks locks;
    if (is_append) {
      locks = LeaveOutAppendedTables();
      LeaveOutTablesOfOldRun();
    }
    for (std::size_t done = 0; done < tables_.size(); ++done) {
      const TableTransfer& table = tables_[done];
      try {
        on_table(Transfer(warehouse_, *table.input, *table.output, table.options));
      } catch (const AlreadyCommitted&) {  // By another run, since the tables were planned.
        NoteSkipped(table.name);
      } catch (const std::exception& failure) {
        FailMidway(failure, done);
      }
    }
    if (is_append) store_.files.Remove(OldRunsFolder());
    return notes_;
  }

 private:
  void NoteSkipped(const std::string& name) {
    notes_.push_back(fmt::format("Skipped {}, which an earlier run {}.", name, verb_.past));
  }

  void PlanTables(const TransferOptions& options) {
    for (const std::string& name :
         ChooseTables(input_.ListTables(warehouse_), choice_, verb_, notes_)) {
      TableTransfer table{name, input_.OfTable(name), output_.OfTable(name), options};
      if (!options.once.empty()) table.options.once += '/' + name;
      if (!options.once.empty() && table.output->WasCommitted(warehouse_, table.options.once)) {
        NoteSkipped(name);
      } else {
        tables_.push_back(std::move(table));
      }
    }
  }

  void RehearseTables() {
    std::map<std::string, std::string> claimed;
    std::vector<std::string> refused;
    std::optional<Error> first;
    for (const TableTransfer& table : tables_) {
      try {
        const auto [owner, is_free] = claimed.try_emplace(table.output->facts().name, table.name);
        if (!is_free) {
          throw Error({.cause = "Hive cannot tell its name from " + Quoted(owner->second),
                       .fix = verb_.present + " it by itself under another name"});
        }
        table.output->Rehearse(warehouse_, *table.input, table.options);
      } catch (const TransientError&) {
        throw;
      } catch (const Error& error) {
        ThrowIfCancelled();
        if (error.ExitCode() != 1) throw;
        if (!first) first = error.At("table " + Printable(table.name));
        refused.push_back(table.name);
      }
    }
    if (!first) return;
    ErrorText text = first->text();
    text.fix += fmt::format(
        "{}nothing was {}; to leave out the {} refused, add {}", text.fix.empty() ? "" : "; ",
        verb_.past, Counted(std::ssize(refused), "table"), NamesFlag("--exclude-tables", refused));
    throw Error(text);
  }

  // Lets the rerun of an interrupted append go on with the remaining tables. The locks that it
  // returns keep a second rerun from appending them too.
  Locks LeaveOutAppendedTables() {
    const std::string& database = output_.facts().name;
    const std::string batch =
        fmt::format("{:016x}", StableHash(input_.facts().name + '\n' + database));
    Locks locks = AcquireLocks(store_, {fmt::format("the append {} to {}", batch, database)},
                               "another run of this command");
    std::vector<Resource> resources;
    for (const TableTransfer& table : tables_)
      std::ranges::copy(table.output->facts().resources, std::back_inserter(resources));
    Recover(store_, resources);

    Receipts& receipts = *store_.receipts;
    // With no table left, this run cannot tell a rerun from the next day's run, and so it asks. So
    // it does for an outside target, whose receipt is written before its commit.
    const bool goes_on =
        !resources.empty() && !std::ranges::all_of(tables_, [&](const auto& table) {
          return receipts.WasMade(store_, table.Token());
        });
    receipts.BeginBatch(store_, batch);
    std::erase_if(tables_, [&](const TableTransfer& table) {
      try {
        receipts.Check(store_, table.Token(), goes_on ? batch : "");
        return false;
      } catch (const AlreadyCommitted&) {
        NoteSkipped(table.name);
        return true;
      }
    });
    receipts.EndEarlierBatches(store_, batch);
    return locks;
  }

  // forage 0.2 left a folder here for a killed append, and committed each table under a key.
  Path OldRunsFolder() const {
    const InputFacts& input = input_.facts();
    const std::string identity = Join({input.Identity(input.name), output_.facts().name,
                                       Join(choice_.tables, ","), Join(choice_.excluded, ",")},
                                      "\n");
    return store_.control_folder / fmt::format("appends/{:016x}", StableHash(identity));
  }

  void LeaveOutTablesOfOldRun() {
    for (const FileInfo& run : store_.files.List(OldRunsFolder())) {
      std::erase_if(tables_, [&](const TableTransfer& table) {
        if (!WasCommitted(store_, fmt::format("append {}/{}", run.path.Name(), table.name)))
          return false;
        NoteSkipped(table.name);
        return true;
      });
    }
  }

  // Called while `failure`, of the table after the first `done`, is being handled.
  [[noreturn]] void FailMidway(const std::exception& failure, std::size_t done) const {
    const std::string place = "table " + tables_[done].name;
    const auto* error = dynamic_cast<const Error*>(&failure);
    // Its rows may be in the table, so it is not among the rest.
    const bool is_unknown = error != nullptr && error->kind() == ErrorKind::kCommitUnknown;
    if (done == 0 && !is_unknown) {
      if (error != nullptr) error->ThrowAt(place);
      throw;
    }
    std::vector<std::string> rest;
    for (const TableTransfer& table : std::span(tables_).subspan(is_unknown ? done + 1 : done))
      rest.push_back(table.name);
    const bool goes_on =
        !tables_[done].Token().empty() && !tables_[done].output->facts().resources.empty();
    const std::string fix =
        goes_on
            ? fmt::format("then run the same command again, which {}s only the rest", verb_.present)
            : fmt::format("then {} the rest with {}", verb_.present, NamesFlag("--tables", rest));
    throw CommitUnknown({.place = fmt::format("only {} of {} tables were {}, and those stay", done,
                                              tables_.size(), verb_.past),
                         .cause = fmt::format("{}: {}", place, failure.what()),
                         .fix = rest.empty() ? "" : fix});
  }

  Warehouse& warehouse_;
  const Store& store_ = warehouse_.store();
  Input& input_;
  Output& output_;
  const TableChoice& choice_;
  const Verb& verb_;
  std::vector<TableTransfer> tables_;
  std::vector<std::string> notes_;
};

}  // namespace

bool TableChoice::Takes(const std::string& name) const {
  return !MatchesAny(excluded, name) && (tables.empty() || MatchesAny(tables, name));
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

std::vector<std::string> ChooseTables(const std::vector<SourceTable>& listed,
                                      const TableChoice& choice, const Verb& verb,
                                      std::vector<std::string>& notes) {
  std::vector<std::string> names(listed.size());
  std::ranges::transform(listed, names.begin(), &SourceTable::name);
  CheckEachMatches("--tables", choice.tables, names);
  CheckEachMatches("--exclude-tables", choice.excluded, names);

  std::vector<std::string> chosen;
  std::vector<std::string> views;
  for (const auto& [name, is_view] : listed) {
    if (!choice.Takes(name)) continue;
    const bool is_named = std::ranges::count(choice.tables, name) > 0;
    (!is_view || is_named ? chosen : views).push_back(name);
  }
  if (chosen.empty()) {
    throw Error({.cause = "no table is left to " + verb.present,
                 .fix = "check --tables and --exclude-tables; a view must be named in --tables"});
  }
  if (!views.empty()) {
    notes.push_back(fmt::format("Left out {}, which only --tables brings: {}.",
                                Counted(std::ssize(views), "view"), Printable(Join(views, ", "))));
  }
  return chosen;
}

std::vector<std::string> TransferTables(Warehouse& warehouse, Input& input, Output& output,
                                        const TransferOptions& options, const TableChoice& choice,
                                        const Verb& verb,
                                        const std::function<void(const Report&)>& on_table) {
  const SessionReuse reuse;
  return DatabaseTransfer(warehouse, input, output, choice, verb).Run(options, on_table);
}

}  // namespace forage
