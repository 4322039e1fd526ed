#include "formats/avro/avro_schema.h"

#include <nlohmann/json.hpp>

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "types/hive_type.h"

namespace forage::avro {
namespace {

using nlohmann::json;

// Named types that use each other can describe a huge value in a few lines.
constexpr std::size_t kSchemaWeightMax = 1'000'000;
// Each level of a table's type may be a union around a record.
constexpr int kSchemaDepthMax = 3 * kTypeNestingMax;

Error BadSchema(const std::string& detail) {
  return Error({.cause = "the Avro schema is not valid: " + detail});
}

class SchemaParser {
 public:
  SchemaParser() {
    for (const auto& [name, kind] : {std::pair{"null", Kind::kNull},
                                     {"boolean", Kind::kBoolean},
                                     {"int", Kind::kInt},
                                     {"long", Kind::kLong},
                                     {"float", Kind::kFloat},
                                     {"double", Kind::kDouble},
                                     {"bytes", Kind::kBytes},
                                     {"string", Kind::kString}}) {
      named_[name] = std::make_shared<Node>(kind);
    }
  }

  NodePtr Parse(const json& type, int depth) {
    if (depth > kSchemaDepthMax) throw BadSchema("its types are nested too deeply");
    if (type.is_string()) return Named(type.get<std::string>());
    Node node = type.is_array() ? ParseUnion(type, depth) : ParseObject(type, depth);
    node.weight = 1;
    for (const Field& field : node.fields) node.weight += field.type->weight;
    for (const NodePtr& child : node.children) node.weight += child->weight;
    if (node.weight > kSchemaWeightMax) throw BadSchema("it has over a million fields");
    NodePtr parsed = std::make_shared<Node>(std::move(node));
    if (type.is_object() && type.contains("name")) named_[ShortName(type.at("name"))] = parsed;
    return parsed;
  }

 private:
  static std::string ShortName(const std::string& name) { return name.substr(name.rfind('.') + 1); }

  NodePtr Named(const std::string& name) const {
    const auto found = named_.find(ShortName(name));
    if (found != named_.end()) return found->second;
    throw BadSchema("the type " + Quoted(name) + " is unknown, or contains itself");
  }

  Node ParseUnion(const json& branches, int depth) {
    Node node{Kind::kUnion};
    for (const json& branch : branches) node.children.push_back(Parse(branch, depth + 1));
    return node;
  }

  Node ParseObject(const json& type, int depth) {
    const json& name = type.at("type");
    Node node;
    if (name == "record" || name == "error") {
      node.kind = Kind::kRecord;
      for (const json& field : type.at("fields")) {
        node.fields.push_back({field.at("name"), std::nullopt, Parse(field.at("type"), depth + 1)});
        if (field.contains("field-id")) node.fields.back().id = field.at("field-id").get<int>();
      }
    } else if (name == "array" || name == "map") {
      node.kind = name == "array" ? Kind::kArray : Kind::kMap;
      node.children = {Parse(type.at(name == "array" ? "items" : "values"), depth + 1)};
    } else if (name == "enum") {
      node.kind = Kind::kEnum;
    } else if (name == "fixed") {
      node.kind = Kind::kFixed;
      node.size = type.at("size");
    } else {
      node = *Parse(name, depth + 1);
    }
    node.logical_type = type.value("logicalType", node.logical_type);
    return node;
  }

  std::map<std::string, NodePtr> named_;
};

}  // namespace

NodePtr ParseSchema(std::string_view json_text) {
  try {
    return SchemaParser().Parse(json::parse(json_text), 0);
  } catch (const json::exception& error) {
    throw BadSchema(error.what());
  }
}

}  // namespace forage::avro
