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
  std::string doc;
  std::vector<std::string> aliases;
  // In Avro's binary encoding. Nothing if there is none, or if it is no value of the field's type.
  std::optional<std::string> default_value;
  bool defaults_to_null = false;  // Real schemas say so also of types that allow no null.
};

struct Node {
  Kind kind = Kind::kNull;
  std::string logical_type;
  std::vector<Field> fields;         // Of a record.
  std::vector<NodePtr> children;     // An array's items, a map's values, or a union's branches.
  std::size_t size = 0;              // Of a fixed.
  std::size_t weight = 1;            // Its types and symbols, with named types spelled out.
  bool is_empty_record = false;      // Its values take no bytes.
  std::vector<std::string> symbols;  // Of an enum.
  std::optional<std::string> default_symbol;  // Stands for the symbols that an enum lacks.
  int precision = 0;                          // Of a decimal.
  int scale = 0;
  int max_length = 0;  // Of Hive's char and varchar.
};

// As a schema spells it: "long", "record".
std::string_view KindName(Kind kind);

// A union's branches other than null, or the type itself.
std::vector<const Node*> ValueBranches(const Node& type);
bool AllowsNull(const Node& type);
// Whether the same bytes mean the same under both.
bool IsEncodedAlike(const Node& left, const Node& right);

// A valid schema without its comments and spaces, which not every reader of a file would accept.
std::string CompactJson(std::string_view json_text);

// A type that contains itself is refused. The schema may use the named types of the schemas in
// `referenced`, each of which may use those before it.
NodePtr ParseSchema(std::string_view json_text, const std::vector<std::string>& referenced = {});

}  // namespace forage::avro
