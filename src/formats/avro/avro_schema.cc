#include "formats/avro/avro_schema.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/avro/avro_default.h"
#include "types/hive_type.h"

namespace forage::avro {
namespace {

using nlohmann::json;

// Named types that use each other can describe a huge value in a few lines.
constexpr std::size_t kSchemaWeightMax = 1'000'000;
constexpr std::size_t kDefaultsMaxBytes = 64 << 20;
// Each level of a table's type may be a union around a record.
constexpr int kSchemaDepthMax = 3 * kTypeNestingMax;

// In the order of Kind.
constexpr auto kKindNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes",
                                     "string", "record", "enum", "array", "map", "union", "fixed"});

Error BadSchema(const std::string& detail) {
  return Error({.cause = "the Avro schema is not valid: " + detail});
}

// Also of attributes that are no types, since printing JSON recurses.
void CheckJsonDepth(const json& value, int depth) {
  if (depth > 4 * kSchemaDepthMax) throw BadSchema("its types are nested too deeply");
  if (!value.is_structured()) return;
  for (const json& item : value) CheckJsonDepth(item, depth + 1);
}

// Java's parser allows comments.
json ParseJson(std::string_view text) {
  json value = json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  CheckJsonDepth(value, 0);
  return value;
}

const json& Required(const json& object, const char* key, const char* owner) {
  if (!object.is_object() || !object.contains(key))
    throw BadSchema(std::string(owner) + " has no " + Quoted(key));
  return object.at(key);
}

std::string TextIn(const json& object, const char* key, const std::string& otherwise = "") {
  return object.contains(key) && object.at(key).is_string() ? object.at(key).get<std::string>()
                                                            : otherwise;
}

// Some writers put such a number in quotes. One that is no count gives -1.
int CountIn(const json& object, const char* key, int otherwise) {
  if (!object.contains(key)) return otherwise;
  const json& value = object.at(key);
  const auto count = ParseInteger(value.is_number() ? value.dump() : TextIn(object, key));
  return count && *count >= 0 && std::in_range<int>(*count) ? static_cast<int>(*count) : -1;
}

bool IsNamedKind(const json& kind) {
  return kind == "record" || kind == "error" || kind == "enum" || kind == "fixed";
}

void TakeLogicalType(const json& type, Node& node) {
  node.logical_type = ToLower(TextIn(type, "logicalType", node.logical_type));
  node.precision = CountIn(type, "precision", node.precision);
  node.scale = CountIn(type, "scale", node.scale);
  node.max_length = CountIn(type, "maxLength", node.max_length);
}

std::size_t WeightOf(const Node& type) {
  // Each use of a type copies its names, so a long one counts as several.
  constexpr std::size_t kNameBytes = 256;
  std::size_t weight = 1;
  for (const Field& field : type.fields)
    weight += field.type->weight + field.name.size() / kNameBytes;
  for (const NodePtr& child : type.children) weight += child->weight;
  for (const std::string& symbol : type.symbols) weight += 1 + symbol.size() / kNameBytes;
  return weight;
}

bool TakesNoBytes(const Field& field) {
  const Node& type = *field.type;
  return type.kind == Kind::kNull || type.is_empty_record ||
         (type.kind == Kind::kFixed && type.size == 0);
}

class SchemaParser {
 public:
  NodePtr ParseText(std::string_view text) { return Parse(ParseJson(text), "", 0); }

 private:
  struct Definition {
    NodePtr type;  // Null while its fields are being parsed.
    int height = 0;
  };

  NodePtr Parse(const json& type, const std::string& space, int depth) {
    Reach(depth);
    if (type.is_string()) return Named(type.get<std::string>(), space, depth);
    const std::string name = type.is_array() ? "" : DefinedName(type, space);
    if (name.empty() && type.is_object() && type.at("type") != "array" &&
        type.at("type") != "map" && !IsNamedKind(type.at("type")))
      return ParseAnnotated(type, space, depth);
    if (!name.empty()) named_[name] = {};
    const std::size_t dot = name.rfind('.');
    const std::string inner = name.empty() ? space : name.substr(0, dot > name.size() ? 0 : dot);
    const int outer_deepest = std::exchange(deepest_, depth);
    Node node = type.is_array() ? ParseUnion(type, inner, depth) : ParseObject(type, inner, depth);
    node.weight = WeightOf(node);
    if (node.weight > kSchemaWeightMax) throw BadSchema("it has over a million fields and symbols");
    NodePtr parsed = std::make_shared<Node>(std::move(node));
    if (!name.empty()) named_[name] = {parsed, deepest_ - depth};
    Reach(outer_deepest);
    return parsed;
  }

  void Reach(int depth) {
    if (depth > kSchemaDepthMax) throw BadSchema("its types are nested too deeply");
    deepest_ = std::max(deepest_, depth);
  }

  static std::string FullName(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
  }

  // Empty for a kind of type that has no name.
  static std::string DefinedName(const json& type, const std::string& space) {
    if (!IsNamedKind(Required(type, "type", "a type"))) return "";
    return FullName(TextIn(type, "name"), TextIn(type, "namespace", space));
  }

  NodePtr Named(const std::string& name, const std::string& space, int depth) {
    const auto kind = static_cast<Kind>(std::ranges::find(kKindNames, name) - kKindNames.begin());
    if (kind <= Kind::kString) return std::make_shared<Node>(Node{.kind = kind});
    auto found = named_.find(FullName(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) throw BadSchema("the type " + Quoted(name) + " is unknown");
    if (!found->second.type) {
      throw Error({.cause = "recursive Avro schemas are not supported, and the type " +
                            Quoted(name) + " contains itself"});
    }
    Reach(depth + found->second.height);
    return found->second.type;
  }

  Node ParseUnion(const json& branches, const std::string& space, int depth) {
    Node node{Kind::kUnion};
    for (const json& branch : branches) {
      node.children.push_back(Parse(branch, space, depth + 1));
      if (node.children.back()->kind == Kind::kUnion) throw BadSchema("a union holds a union");
    }
    return node;
  }

  Field ParseField(const json& field, const std::string& space, int depth) {
    Field parsed{.name = Required(field, "name", "a field"),
                 .type = Parse(Required(field, "type", "a field"), space, depth),
                 .doc = TextIn(field, "doc"),
                 .aliases = field.value("aliases", std::vector<std::string>())};
    if (field.contains("field-id")) parsed.id = field.at("field-id").get<int>();
    if (!field.contains("default")) return parsed;
    parsed.defaults_to_null = field.at("default").is_null();
    parsed.default_value = EncodeDefault(field.at("default"), *parsed.type);
    if (parsed.default_value) default_bytes_ += parsed.default_value->size();
    if (default_bytes_ > kDefaultsMaxBytes) throw BadSchema("its defaults take over 64 MB");
    return parsed;
  }

  Node ParseObject(const json& type, const std::string& space, int depth) {
    const json& name = type.at("type");
    Node node;
    if (name == "record" || name == "error") {
      node.kind = Kind::kRecord;
      std::set<std::string> names;
      for (const json& field : Required(type, "fields", "a record")) {
        const std::string& added =
            node.fields.emplace_back(ParseField(field, space, depth + 1)).name;
        if (!names.insert(added).second) throw BadSchema("two fields are named " + Quoted(added));
      }
      node.is_empty_record = std::ranges::all_of(node.fields, TakesNoBytes);
    } else if (name == "array") {
      node.kind = Kind::kArray;
      node.children = {Parse(Required(type, "items", "an array"), space, depth + 1)};
    } else if (name == "map") {
      node.kind = Kind::kMap;
      node.children = {Parse(Required(type, "values", "a map"), space, depth + 1)};
    } else if (name == "enum") {
      node.kind = Kind::kEnum;
      Required(type, "symbols", "an enum").get_to(node.symbols);
      if (type.contains("default")) node.default_symbol = TextIn(type, "default");
    } else {
      node.kind = Kind::kFixed;
      const int size = CountIn(type, "size", -1);
      if (size < 0) throw BadSchema("a fixed has no size");
      node.size = size;
    }
    TakeLogicalType(type, node);
    return node;
  }

  // As {"type": "int", "logicalType": "date"}, where "type" gives a whole type.
  NodePtr ParseAnnotated(const json& type, const std::string& space, int depth) {
    NodePtr plain = Parse(type.at("type"), space, depth + 1);
    if (plain->kind > Kind::kString && plain->kind != Kind::kFixed) return plain;
    auto annotated = std::make_shared<Node>(*plain);
    TakeLogicalType(type, *annotated);
    return annotated;
  }

  std::map<std::string, Definition> named_;
  std::size_t default_bytes_ = 0;
  int deepest_ = 0;  // Within the type that is being parsed, with named ones spelled out.
};

}  // namespace

std::string_view KindName(Kind kind) { return kKindNames[static_cast<std::size_t>(kind)]; }

std::vector<const Node*> ValueBranches(const Node& type) {
  if (type.kind != Kind::kUnion) return {&type};
  std::vector<const Node*> branches;
  for (const NodePtr& branch : type.children) {
    if (branch->kind != Kind::kNull) branches.push_back(branch.get());
  }
  return branches;
}

bool AllowsNull(const Node& type) {
  return type.kind == Kind::kNull ||
         (type.kind == Kind::kUnion && ValueBranches(type).size() < type.children.size());
}

bool IsEncodedAlike(const Node& left, const Node& right) {
  const auto traits = [](const Node& type) {
    return std::tie(type.kind, type.logical_type, type.size, type.symbols, type.precision,
                    type.scale, type.max_length);
  };
  return traits(left) == traits(right) &&
         std::ranges::equal(left.children, right.children,
                            [](auto& one, auto& other) { return IsEncodedAlike(*one, *other); }) &&
         std::ranges::equal(left.fields, right.fields, [](auto& one, auto& other) {
           return EqualsIgnoreCase(one.name, other.name) && IsEncodedAlike(*one.type, *other.type);
         });
}

std::string CompactJson(std::string_view json_text) { return ParseJson(json_text).dump(); }

NodePtr ParseSchema(std::string_view json_text, const std::vector<std::string>& referenced) {
  try {
    SchemaParser parser;
    for (const std::string& text : referenced) parser.ParseText(text);
    return parser.ParseText(json_text);
  } catch (const json::exception& error) {
    const std::string_view text = error.what();
    throw BadSchema(
        Printable(text.substr(text.find(' ') + 1, 300)));  // Without the library's code.
  }
}

}  // namespace forage::avro
