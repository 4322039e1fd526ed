#include "catalog/rest/rest_objects.h"

#include <ranges>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"

namespace forage {
namespace {

using nlohmann::json;
using Spellings = std::map<std::string, std::string>;

// Of names that differ only in their case, forage sees the one in lower case.
void AddSpelling(const json& name, Spellings& spellings) {
  if (!name.is_string()) return;
  const auto& text = name.get_ref<const std::string&>();
  std::string& spelling = spellings[ToLower(text)];
  spelling = std::max(spelling, text);
}

std::vector<std::string> NamesIn(const Spellings& spellings) {
  const auto names = std::views::keys(spellings);
  return {names.begin(), names.end()};
}

Properties PropertiesIn(const json& object) {
  Properties properties;
  if (!object.is_object()) return properties;
  for (const auto& [name, value] : object.items()) {
    if (value.is_string()) properties[name] = value.get<std::string>();
  }
  return properties;
}

}  // namespace

std::vector<std::string> RestObjects::Namespaces() {
  Spellings spellings;
  for (const json& levels : client_.List("namespaces", "namespaces")) {
    if (levels.is_array() && !levels.empty()) AddSpelling(levels.front(), spellings);
  }
  namespace_spellings_ = std::move(spellings);
  return NamesIn(namespace_spellings_);
}

std::optional<Properties> RestObjects::FindNamespace(const std::string& name) {
  const std::string tried = NamespacePath(name);
  RestReply reply = client_.Get(tried);
  if (reply.status == 404) {
    Namespaces();
    if (NamespacePath(name) != tried) reply = client_.Get(NamespacePath(name));
  }
  if (reply.status == 404) return std::nullopt;
  reply.ThrowUnlessOk();
  return PropertiesIn(reply.body["properties"]);
}

std::vector<std::string> RestObjects::TableNames(const std::string& database) {
  if (!namespace_spellings_.contains(database)) Namespaces();
  Spellings spellings;
  for (json& identifier : client_.List(NamespacePath(database) + "/tables", "identifiers")) {
    if (identifier.is_object()) AddSpelling(identifier["name"], spellings);
  }
  return NamesIn(table_spellings_[database] = std::move(spellings));
}

std::optional<RestObjects::Pointer> RestObjects::FindTable(const TableName& name) {
  const auto load = [&] { return client_.Get(TablePath(name) + "?snapshots=refs"); };
  RestReply reply = load();
  if (reply.status == 400 || reply.status == 403 || reply.status == 404 || reply.status == 500) {
    TableNames(name.database);
    if (!table_spellings_[name.database].contains(name.table)) return std::nullopt;
    reply = load();  // It may be spelled otherwise, or have been made just now.
    if (reply.error_type == "NoSuchTableException") return std::nullopt;
    if (!reply.ok() && reply.status <= 500) return Pointer{.failure = reply.refusal.cause};
  }
  reply.ThrowUnlessOk();
  const Properties outer = PropertiesIn(reply.body);
  json& metadata = reply.body["metadata"];
  if (!outer.contains("metadata-location") || !metadata.is_object())
    return Pointer{.failure = "the REST catalog names no metadata file for it"};
  return Pointer{
      .metadata_location = outer.at("metadata-location"),
      .is_managed = IsTrueProperty(PropertiesIn(metadata["properties"]), kManagedProperty)};
}

std::string RestObjects::SpelledNamespace(const std::string& name) const {
  return namespace_spellings_.contains(name) ? namespace_spellings_.at(name) : name;
}

std::string RestObjects::SpelledTable(const TableName& name) const {
  const auto tables = table_spellings_.find(name.database);
  const bool is_known = tables != table_spellings_.end() && tables->second.contains(name.table);
  return is_known ? tables->second.at(name.table) : name.table;
}

std::string RestObjects::NamespacePath(const std::string& name) const {
  return "namespaces/" + UrlEncoded(SpelledNamespace(name));
}

std::string RestObjects::TablePath(const TableName& name) const {
  return NamespacePath(name.database) + "/tables/" + UrlEncoded(SpelledTable(name));
}

json RestObjects::Identifier(const TableName& name) const {
  return {{"namespace", json::array({SpelledNamespace(name.database)})},
          {"name", SpelledTable(name)}};
}

}  // namespace forage
