#pragma once

#include <functional>
#include <string>
#include <vector>

#include "connectors/interface/output.h"

namespace forage {

// How messages speak of a command's work: "import", "imported", "into".
struct Verb {
  std::string present;
  std::string past;
  std::string preposition;
};

// Names, in which * is a wildcard.
struct TableChoice {
  std::vector<std::string> tables;  // With none, all are taken.
  std::vector<std::string> excluded;

  bool Takes(const std::string& name) const;
};

// Refuses a pattern of the flag that matches none of the names.
void CheckEachMatches(std::string_view flag, const std::vector<std::string>& patterns,
                      const std::vector<std::string>& names);

// The names of the database's tables that are chosen. A view must be named. It adds notes on what
// was left out.
std::vector<std::string> ChooseTables(const std::vector<SourceTable>& listed,
                                      const TableChoice& choice, const Verb& verb,
                                      std::vector<std::string>& notes);

// Checks every table of a database, then transfers each in a commit of its own and calls
// `on_table`. Returns notes on what was left out. A failure after the first commit throws
// CommitUnknown, which names the tables that remain.
std::vector<std::string> TransferTables(Warehouse& warehouse, Input& input, Output& output,
                                        const TransferOptions& options, const TableChoice& choice,
                                        const Verb& verb,
                                        const std::function<void(const Report&)>& on_table);

}  // namespace forage
