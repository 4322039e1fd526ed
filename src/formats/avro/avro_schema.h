#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace forage::avro {

enum class Kind {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kRecord,
  kEnum,
  kArray,
  kMap,
  kUnion,
  kFixed,
};

struct Node;
using NodePtr = std::shared_ptr<const Node>;

struct Field {
  std::string name;
  std::optional<int> id;  // Iceberg's field-id.
  NodePtr type;
};

struct Node {
  Kind kind = Kind::kNull;
  std::string logical_type;
  std::vector<Field> fields;      // Of a record.
  std::vector<NodePtr> children;  // An array's items, a map's values, or a union's branches.
  std::size_t size = 0;           // Of a fixed.
  std::size_t weight = 1;         // The number of types in it, with named ones spelled out.
};

// A type that contains itself is refused.
NodePtr ParseSchema(std::string_view json_text);

}  // namespace forage::avro
