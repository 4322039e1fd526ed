#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

namespace forage::mysql {

// Checks a table's foreign keys at the end of a transaction, for the statements that ran with the
// server's own checks off. Those would cascade a DELETE, and want parents before their children.
class ForeignKeys {
 public:
  // Of the connection's table: its own keys, and if asked for, which takes a look at every table
  // of the server, those of the children that the user may read.
  ForeignKeys(Connection& connection, bool with_children);

  // A child that the server lists, but that the user may not read. Empty if there is none.
  const std::string& unreadable_child() const { return unreadable_child_; }
  // Whether rows may refer to later rows of the table, and CheckParents() can check all its keys.
  bool RefersToItself() const;

  // Throws if a row has lost its parent, or has come without one.
  void CheckChildren() const;
  void CheckParents() const;

 private:
  struct Link {
    std::string name;
    std::string child;  // "database.table", for messages.
    std::vector<std::string> columns;
    std::string orphans_sql;
    bool is_incoming = false;
    bool is_outgoing = false;
  };

  static Link LinkOf(const Connection::Rows& columns);
  void Check(const Link& link) const;

  Connection& connection_;
  std::vector<Link> links_;
  bool has_unreadable_ = false;
  std::string unreadable_child_;
};

}  // namespace forage::mysql
