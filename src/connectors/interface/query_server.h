#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/deadline.h"
#include "base/error.h"
#include "hiveql/syntax/parameters.h"
#include "types/hive_type.h"

// Reading a query's result a page at a time, as a dashboard does.
namespace forage::paged {

// Every value is text, which keeps all the digits of a number. Binary is base64.
using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;
using RowVisitor = std::function<void(Row)>;

// A row matches if one of the columns holds the word, in any letter case.
struct SearchWord {
  std::string text;
  std::vector<std::size_t> columns;
};

// NULL comes last in both directions.
struct Sort {
  std::size_t column = 0;
  bool descends = false;
  bool is_by_number = false;  // Even if the column holds text.
};

// Some of a query's rows and columns.
struct Slice {
  std::vector<std::size_t> columns;
  std::vector<SearchWord> search;  // All must match.
  std::optional<Sort> sort;        // In place of the query's own order.
  // Rows that the order leaves tied fall the same way each time, so that pages never overlap.
  bool is_stable = false;
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

// One query's result. All that is read from it comes from one snapshot.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual const Schema& columns() const = 0;

  virtual void Read(const Slice& slice, const RowVisitor& visit) = 0;
  virtual std::int64_t Count(const std::vector<SearchWord>& search) = 0;
  // Of the sort's column, over the rows after the first `skipped`. NULL if there are none.
  virtual Cell SumAfter(const Sort& sort, std::int64_t skipped) = 0;
};

// A LIMIT that cuts nothing.
inline constexpr std::int64_t kEveryRow = std::int64_t{1} << 50;

// " WHERE (… OR …) AND (…)", given the test of one column for the word of that number.
std::string SearchClause(
    const std::vector<SearchWord>& search,
    const std::function<std::string(std::size_t word, std::size_t column)>& test);

std::string Base64Of(std::string_view bytes);

}  // namespace forage::paged

namespace forage {

// A connection to a QueryServer. It can change nothing, and its calls fail at its deadline.
class QuerySession {
 public:
  virtual ~QuerySession() = default;

  // Call it once. `values` has each of the query's parameters, and they must never become SQL. The
  // session must outlive the result.
  virtual std::unique_ptr<paged::Reader> Open(
      const std::string& sql, const std::map<std::string, hiveql::Parameter>& values) = 0;
};

// A database server that answers a dashboard's queries, in its own SQL. Making one checks its
// address, and does not connect. Safe from any thread.
class QueryServer {
 public:
  virtual ~QueryServer() = default;

  virtual std::string name() const = 0;  // "MySQL".
  // The same server and account, with another default database.
  virtual std::unique_ptr<QueryServer> WithDatabase(const std::string& database) const = 0;

  // The NAME of each :NAME. Refuses what is not one SELECT.
  virtual std::vector<std::string> ParameterNames(const std::string& sql) const = 0;
  // The tables that the query reads, as OutputFacts::lineage names them.
  virtual std::vector<std::string> Lineage(const std::string& sql) const = 0;

  // It never asks for a password. Visitors are not shown its errors.
  virtual std::unique_ptr<QuerySession> Connect(const Deadline& deadline) const = 0;
  // What a visitor may be told of a query's failure. It names no account or host.
  virtual std::string PublicCause(const Error& error) const = 0;
};

}  // namespace forage
