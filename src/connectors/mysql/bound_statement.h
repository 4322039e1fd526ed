#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mysql/connection.h"

namespace forage::mysql {

struct BoundValue {
  enum class Kind { kNull, kText, kNumber };
  Kind kind = Kind::kNull;
  std::string text;
};

// A prepared statement whose values travel apart from its SQL, and whose rows come as text.
class BoundStatement {
 public:
  using Row = std::vector<std::optional<std::string>>;

  // The connection must give results in UTF-8. Refuses a statement that returns no rows.
  BoundStatement(Connection& connection, const std::string& sql);

  Schema Columns() const;

  // One value for each `?`. BIT comes as a number, and binary as its bytes. If `visit` throws,
  // the connection is closed.
  void Run(const std::vector<BoundValue>& values, const std::function<void(Row)>& visit);

 private:
  void Execute(const std::vector<BoundValue>& values);
  void Fetch(const std::function<void(Row)>& visit);
  [[noreturn]] void Fail() const;

  Connection& connection_;
  StatementHandle statement_;
};

}  // namespace forage::mysql
