#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hiveql/syntax/source.h"
#include "types/hive_type.h"

// Expressions and queries as written. Names are in lower case.
namespace forage::hiveql {

struct Query;
struct Window;
struct From;
struct Transform;
struct TableFunction;

// Of an expression's tree: a + b + c is three high. AND and OR add one, however long their list.
inline constexpr int kExpressionHeightMax = 500;

// Each kind's comment gives its `text`, then its `operands`.
enum class ExpressionKind {
  kNull,
  kBoolean,      // "true" or "false"
  kNumber,       // as written
  kString,       // the value
  kTypedString,  // DATE '…' or TIMESTAMP '…': the string; `type` says which
  kInterval,     // the unit, such as "day" or "year to month"; the amount
  kName,         // a column or a table alias
  kField,        // the name after the dot; what is before it
  kStar,         // the table alias of t.*, or empty
  kSubscript,    // ; the array or map, the index
  kUnary,        // "-", "+", "~" or "not"; the operand
  kBinary,       // the operator: a symbol, "div", "like" or "rlike"; left, right
  kAnd,          // ; two or more
  kOr,           // ; two or more
  kIsNull,       // ; the operand
  kBetween,      // ; the operand, low, high
  kIn,           // ; the operand, then the list
  kCase,         // ; condition, result, …, and the ELSE result if the count is odd
  kCaseOf,       // ; the operand, then as kCase with values for conditions
  kCast,         // ; the operand, to `type`
  kCall,         // the function; the arguments
  kSubquery,     // `query` as a value
  kExists,       // `query`
  kInSubquery,   // ; the operand, in `query`
};

struct Expression {
  ExpressionKind kind = ExpressionKind::kNull;
  std::string text;
  std::vector<Expression> operands;
  Position position;
  int height = 1;
  HiveType type;
  bool distinct = false;                 // count(DISTINCT x)
  std::shared_ptr<const Window> window;  // A call's OVER.
  std::shared_ptr<const Query> query;
};

struct SortKey {
  Expression expression;
  bool descending = false;
  bool nulls_first = true;
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind = Kind::kCurrentRow;
  std::int64_t amount = 0;
};

struct Frame {
  bool range = false;  // Otherwise ROWS.
  FrameBound start;
  FrameBound end;
};

struct Window {
  Position position;
  std::string base;  // The named window that gives the parts left out here.
  std::vector<Expression> partition_by;
  std::vector<SortKey> order_by;
  std::optional<Frame> frame;
};

struct NamedWindow {
  std::string name;
  Window window;
};

// A table's name as written.
struct TableReference {
  Position position;
  std::string database;  // Empty when left out.
  std::string table;
};

// Another state of a table than its present one, or a table that describes it.
struct TableVersion {
  enum class Kind {
    kTime,    // FOR SYSTEM_TIME AS OF
    kId,      // FOR SYSTEM_VERSION AS OF
    kSuffix,  // The third part of a name, as in db.t.snapshots.
  };
  Kind kind = Kind::kId;
  std::string text;  // The id, the name or the suffix, in its own letter case.
  Expression time;
};

struct TableSample {
  enum class Kind { kBucket, kRows, kPercent };
  Kind kind = Kind::kBucket;
  Position position;
  std::int64_t count = 0;  // Rows, or the bucket's number.
  std::int64_t buckets = 0;
  double percent = 0;
  std::vector<Expression> on;
};

struct LateralView {
  bool outer = false;
  Expression call;
  std::string alias;
  std::vector<std::string> column_aliases;
};

// A table, a subquery, or joins in parentheses.
struct FromItem {
  Position position;
  std::optional<TableReference> table;
  std::shared_ptr<const TableVersion> version;  // Null for the table's present rows.
  std::shared_ptr<const Query> query;
  std::shared_ptr<const From> joins;
  std::shared_ptr<const TableFunction> function;
  std::string alias;
  std::vector<std::string> column_aliases;
  std::optional<TableSample> sample;
  std::vector<LateralView> lateral_views;
};

enum class JoinKind { kInner, kLeft, kRight, kFull, kLeftSemi, kLeftAnti };

struct JoinClause {
  // NATURAL stands for USING every shared column. A view's text is rewritten at these positions.
  struct Natural {
    Position keyword;
    Position end;  // Of the right-hand table.
  };

  JoinKind kind = JoinKind::kInner;
  FromItem right;
  std::optional<Expression> on;
  std::vector<Expression> using_columns;  // Each a kName.
  std::optional<Natural> natural;
  std::vector<LateralView> lateral_views;  // After the condition: over all that is joined so far.
};

struct From {
  FromItem first;
  std::vector<JoinClause> joins;
};

struct SelectItem {
  Position position;
  Expression expression;
  std::vector<std::string> aliases;  // Several only for a table function.
  std::size_t end_offset = 0;
};

struct GroupBy {
  enum class Kind { kPlain, kRollup, kCube, kSets };
  Kind kind = Kind::kPlain;
  Position position;
  std::vector<Expression> keys;
  std::vector<std::vector<Expression>> sets;
};

struct Select {
  bool distinct = false;
  std::vector<SelectItem> items;
  std::shared_ptr<const From> from;        // Null when there is none.
  std::vector<LateralView> lateral_views;  // Of one branch of a multi-insert.
  std::optional<Expression> where;
  std::optional<GroupBy> group_by;
  std::optional<Expression> having;
  std::vector<NamedWindow> windows;
  std::optional<Expression> qualify;
  // For TRANSFORM, MAP and REDUCE, whose script takes the items as its input.
  std::shared_ptr<const Transform> transform;
};

struct SetOperator {
  enum class Kind { kUnion, kIntersect, kExcept };
  Kind kind = Kind::kUnion;
  bool all = false;

  bool operator==(const SetOperator&) const = default;
};

struct CommonTable {
  Position position;
  std::string name;
  std::vector<std::string> column_aliases;
  std::shared_ptr<const Query> query;
  bool may_recurse = false;  // It follows WITH RECURSIVE.
};

// A SELECT, a list of VALUES, or queries joined by set operators from left to right.
struct Query {
  Position position;
  std::size_t end_offset = 0;
  std::vector<CommonTable> with;

  std::optional<Select> select;
  std::vector<std::vector<Expression>> values;
  std::vector<Query> operands;
  std::vector<SetOperator> operators;  // One fewer than the operands.

  std::vector<Expression> distribute_by;
  std::vector<SortKey> order_by;  // From ORDER BY, SORT BY or CLUSTER BY.
  std::optional<std::int64_t> limit;
  std::int64_t offset = 0;
};

}  // namespace forage::hiveql
