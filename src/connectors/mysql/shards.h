#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/text.h"
#include "connectors/mysql/select_statement.h"
#include "connectors/mysql/table_facts.h"

namespace forage::mysql {

struct ListedTable {
  Address address;  // With no wildcard, and with the password if that had to be asked for.
  TableFacts facts;

  // A view or a MERGE table, whose rows are those of other tables.
  bool IsDerived() const {
    return facts.engine.empty() || EqualsIgnoreCase(facts.engine, "MRG_MYISAM");
  }
};

// An address that a connection can be made to.
Address WithoutWildcards(Address address);

// In lower case, as the server compares the names of columns, and by a setting those of tables.
std::string FoldName(std::string_view name);
// Whether a database's or a table's name is one that this part of an address stands for.
bool MatchesName(const std::optional<NamePattern>& pattern, const std::string& wanted,
                 const std::string& name, bool ignores_case);

// The tables and views that the user can see and the address matches, by name. An address with no
// table matches all of its database's.
std::vector<ListedTable> ListMatches(Connection& connection, const Address& address);
// The same, but it throws if there is none.
std::vector<ListedTable> MatchTables(const Address& address);

// MatchTables(), without views if tables match too: a view over the shards would bring each row
// twice. It adds a note that says so.
std::vector<ListedTable> FindShards(const Address& address, std::vector<std::string>& notes);

// One plan for each of the shards that `address` matched, all with the same columns in the same
// order. Throws, naming the shards, if some have other columns or Hive types than most.
std::vector<std::shared_ptr<const ColumnPlan>> PlanShards(Connection& connection,
                                                          const Address& address,
                                                          const std::vector<ListedTable>& shards,
                                                          const std::vector<std::string>& columns,
                                                          std::vector<std::string>& notes);

}  // namespace forage::mysql
