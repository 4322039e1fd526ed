#pragma once

#include <optional>
#include <string>

#include "compat/sqoop/context.h"
#include "compat/sqoop/folder/folder_import.h"

namespace forage::sqoop {

// The MySQL side of one import: what Sqoop asks the server before it reads.
class ImportSource {
 public:
  // The session and the arguments must outlive it.
  ImportSource(mysql::JdbcSession& session, const mysql::JdbcUrl& url, const Arguments& arguments);

  // Refuses several mappers with nothing to split by. With `places_rows` it also finds the
  // column, which it may add to those that are read, and its bounds.
  Splitting PlanSplits(bool places_rows);

  // Narrows the rows to Sqoop's bounds, and sets `last_value`. False if there can be none.
  bool BoundByLastValue();
  // For a saved job, which has a bookmark in place of bounds.
  Increment IncrementOf(const Context& context);

  mysql::ReadRequest read;
  SqoopTyping typing;
  std::optional<std::string> last_value;  // For the next run.

 private:
  void DescribeColumns();
  std::optional<std::size_t> IndexOf(const std::string& name) const;
  // Of the table or of the query, whether it is imported or not.
  mysql::JdbcColumn ColumnNamed(const std::string& name, const std::string& flag);
  mysql::JdbcColumn CheckColumn();
  std::vector<std::string> CheapBounds(const std::string& column);
  std::string SelectFromRows(const std::string& list, const std::string& condition) const;

  mysql::JdbcSession& session_;
  const Arguments& arguments_;
};

// A number as it is, and a time as Java prints a Timestamp.
std::string JavaSpelling(const std::string& value);

// Both conditions, either of which may be empty.
std::string BothConditions(const std::string& left, const std::string& right);
// Keeps only the selection's rows that match the condition.
void Narrow(mysql::Selection& selection, const std::string& condition);

}  // namespace forage::sqoop
