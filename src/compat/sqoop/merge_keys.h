#pragma once

#include <string>

#include "compat/sqoop/arguments.h"
#include "compat/sqoop/folder/merge.h"
#include "compat/sqoop/jdbc/jdbc_session.h"

// Which spellings of a merge key MySQL takes for one key.
namespace forage::sqoop {

// For the table, or for the query if that is not empty. The result asks the server during the
// merge, so the session must outlive it.
KeyComparison SourceKeyComparison(mysql::JdbcSession& session, const mysql::Address& table,
                                  const std::string& query, const mysql::JdbcColumn& key);

// The merge tool has no server to ask. So an import records in its class which unique keys of the
// table ignore letter case or final spaces.
void RecordKeyRules(mysql::JdbcSession& session, const std::string& table,
                    const mysql::JdbcColumns& columns, Arguments& saved);
KeyComparison RecordedKeyComparison(const Arguments& saved, const std::string& key);

}  // namespace forage::sqoop
