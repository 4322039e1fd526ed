#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "formats/parquet/parquet_leaf.h"

namespace parquet {
class LogicalType;
class RowGroupReader;
class SchemaDescriptor;
namespace schema {
class GroupNode;
class Node;
}  // namespace schema
}  // namespace parquet

namespace forage {

using ValueAppender = std::function<void(ColumnBuilder&)>;

// A column, or a part of one, that is found by its field id, as Iceberg's are.
struct FieldById {
  int id = 0;
  std::vector<std::string> names;  // For a stored field that has no id.
  HiveType type;
  std::vector<FieldById> children;  // As the type's.
  bool is_instant = false;          // It decides, whatever the file says of its timestamps.
  bool is_uuid = false;
  ValueAppender append_missing;  // For a file that lacks the field. Empty for NULL.
};

// Null if the group lacks it.
const parquet::schema::Node* FindFieldById(const parquet::schema::GroupNode& group,
                                           const FieldById& wanted);

// A part of a column's type, with the levels at which its leaves' entries describe it.
struct ParquetField {
  HiveType type;
  std::int16_t definition = 0;  // Below it, the value is NULL.
  std::int16_t repetition = 0;  // Of a collection: an entry at this level is one more item.
  std::vector<ParquetField> children;
  std::vector<ParquetLeaf*> leaves;               // Empty if the file lacks it.
  const parquet::LogicalType* meaning = nullptr;  // Of a leaf.
  ValueAppender append_missing;

  // The stored type, with what reading it does not need to know.
  HiveType DeclaredType() const;
  void AppendValue(ColumnBuilder& column) const;
  void AppendValues(std::int64_t count, ColumnBuilder& column) const;
};

// Finds arrays, maps and structs in Parquet's groups, by the format's rules for old writers too.
class ParquetFields {
 public:
  using Node = parquet::schema::Node;
  using Group = parquet::schema::GroupNode;

  ParquetFields(const parquet::SchemaDescriptor& schema, ParquetClock clock)
      : schema_(schema), clock_(std::move(clock)) {}

  // A top-level field, as the file has it.
  ParquetField ColumnOf(const Node& node) { return FieldOf(node, {}, nullptr); }
  // The same, with each struct's fields in the wanted order. More fields may follow those.
  ParquetField ColumnOf(const FieldById& wanted);

  void StartRowGroup(parquet::RowGroupReader& group);
  bool HasEntriesLeft() const;
  // Only if no column has an array or a map in it.
  bool CanSkipRows() const;
  void SkipRows(std::int64_t count);

 private:
  struct Levels {
    int depth = 0;
    std::int16_t definition = 0;
    std::int16_t repetition = 0;

    Levels Inside(const Node& node) const;
  };

  // `outer` has the levels of the node's parent. `wanted` may be null.
  ParquetField FieldOf(const Node& node, Levels outer, const FieldById* wanted);
  ParquetField ValueOf(const Node& node, Levels own, const FieldById* wanted);
  ParquetField LeafOf(const Node& node, const FieldById* wanted);
  ParquetField MemberOf(const Group& group, Levels own, const FieldById& wanted);
  ParquetField StructOf(const Group& group, Levels own, const FieldById* wanted);
  ParquetField ListOf(const Group& list, Levels own, const FieldById* wanted);
  ParquetField MapOf(const Group& map, Levels own, const FieldById* wanted);
  static ParquetField Nested(TypeKind kind, Levels own, std::vector<ParquetField> children);

  const parquet::SchemaDescriptor& schema_;
  ParquetClock clock_;
  std::vector<std::pair<int, std::unique_ptr<ParquetLeaf>>> leaves_;
};

}  // namespace forage
