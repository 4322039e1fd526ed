#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/table.h"
#include "connectors/registry/registry.h"
#include "dashboard/file/reading.h"
#include "dashboard/file/values.h"
#include "pipeline/file/connections.h"
#include "pipeline/file/references.h"

namespace forage::dashboard {
namespace {

// Its keys are the connector's options, with _ for -. Files are relative to `folder`.
std::unique_ptr<QueryServer> ServerOfConnection(const NamedConnection& connection,
                                                const std::filesystem::path& folder) {
  Endpoint endpoint;
  endpoint.address = connection.url.Reveal();
  const Role<QueryServer>& role = ConnectorToQuery(endpoint.address).query_server;
  std::map<std::string, OptionKind> kinds;
  std::vector<std::string> keys = {"url", "user", "password"};
  for (const OptionGroup* group : role.options) {
    for (const OptionSpec& option : group->options) {
      kinds[option.name] = option.kind;
      keys.push_back(ReplaceAll(option.name, "-", "_"));
      endpoint.options.Declare(option.name, keys.back(), {});
    }
  }
  for (const YamlNode& option : connection.options) {
    if (option.IsNull()) {  // Its key may be the rest of a password, and visitors see mistakes.
      throw option.Failure("a key of this connection has no value",
                           "inside { }, put a value that holds a comma in double quotes");
    }
    const auto known = kinds.find(ReplaceAll(option.key(), "_", "-"));
    if (known == kinds.end()) {
      throw option.Failure("a dashboard's connection has no key " + Quoted(option.key()),
                           "use one of " + Join(keys, ", "));
    }
    std::string value = WithEnvironment(option);
    if (known->second == OptionKind::kFile) value = folder / value;
    endpoint.options.Declare(known->first, option.key(), {value});
  }
  return role.open(endpoint);
}

std::unique_ptr<QueryServer> FindServer(const YamlNode& name, const FileContext& file) {
  std::vector<std::string> known;
  const auto look_in = [&](const YamlNode& root,
                           const std::filesystem::path& folder) -> std::unique_ptr<QueryServer> {
    for (const auto& [candidate, connection] : ReadConnections(root.Find("connections"))) {
      known.push_back(candidate);
      if (candidate != name.Text()) continue;
      try {
        return ServerOfConnection(connection, folder);
      } catch (const Error& error) {
        throw name.Failure(error);
      }
    }
    return nullptr;
  };
  if (auto server = look_in(file.root, file.folder)) return server;
  for (const std::filesystem::path& pipeline : file.pipelines) {
    if (auto server = look_in(YamlNode::Load(pipeline), pipeline.parent_path())) return server;
  }
  // What stands here by mistake may be a URL with its password.
  const bool is_url = name.Text().find_first_of(":@") != std::string::npos;
  throw name.Failure(
      is_url ? "connection takes a name" : "there is no connection " + Quoted(name.Text()),
      NearNameHint(name.Text(), known,
                   "define it under 'connections', or serve the pipeline file that does"));
}

// A map's `connection` and `database` replace what the query had from further out.
void ReadTarget(const YamlNode& map, const FileContext& file, Query& query) {
  const YamlNode* connection = map.Find("connection");
  const YamlNode* database = map.Find("database");
  if (connection == nullptr && database == nullptr) return;
  query.server.reset();
  if (connection != nullptr) query.server = FindServer(*connection, file);
  if (database == nullptr) return;
  query.database = ToLower(WithEnvironment(*database));
  if (query.server) query.server = query.server->WithDatabase(WithEnvironment(*database));
}

const YamlNode* FindNamedQuery(const std::string& name, const FileContext& file) {
  const YamlNode* queries = file.root.Find("queries");
  return queries != nullptr ? queries->Find(name) : nullptr;
}

const YamlNode& GetNamedQuery(const YamlNode& name, const FileContext& file) {
  if (const YamlNode* found = FindNamedQuery(name.Text(), file)) return *found;
  std::vector<std::string> names;
  if (const YamlNode* queries = file.root.Find("queries")) {
    for (const YamlNode& entry : queries->Entries()) names.push_back(entry.key());
  }
  throw name.Failure(
      "there is no query " + Quoted(name.Text()),
      NearNameHint(name.Text(), names, "name one of 'queries', or use the key 'sql'"));
}

void ReadSql(const YamlNode& node, const FileContext& file, Query& query) {
  if (node.IsMap()) ReadTarget(node, file, query);
  const YamlNode& text = node.IsMap() ? node.Get("sql") : node;
  query.sql = text.Text().substr(0, text.Text().find_last_not_of("; \t\r\n") + 1);
  query.place = text.Place();
  if (query.sql.empty()) throw text.Failure("the SQL is empty", "write a SELECT");
}

std::vector<std::string> ParameterNames(const Query& query) {
  try {
    if (query.server) return query.server->ParameterNames(query.sql);
    std::vector<std::string> names;
    for (const auto& use : hiveql::FindParameters({.text = query.sql})) names.push_back(use.name);
    return names;
  } catch (const Error& error) {
    throw InQuery(query, error);
  }
}

// Finds the filters that the SQL uses, and any mistake that needs no table to be seen.
void CheckSql(const Page& page, Query& query) {
  Values samples;
  for (const std::string& name : ParameterNames(query)) {
    CheckFilterName(page, name, query.place);
    const bool is_number = page.FindFilter(name)->type == Filter::Type::kNumber;
    using Kind = hiveql::Parameter::Kind;
    const hiveql::Parameter sample{is_number ? Kind::kNumber : Kind::kString, "1"};
    if (samples.emplace(name, sample).second) query.uses.push_back(name);
  }
  if (!query.server) ParseHiveQuery(query, samples);
}

}  // namespace

void CheckFilterName(const Page& page, const std::string& name, const std::string& place) {
  if (page.FindFilter(name) != nullptr) return;
  std::vector<std::string> names;
  names.reserve(page.filters.size());
  for (const Filter& filter : page.filters) names.push_back(filter.name);
  throw UsageError(
      {.place = place,
       .cause = fmt::format("the page {} has no filter {}", Quoted(page.name), Quoted(name)),
       .fix = NearNameHint(name, names, "add it under that page's 'filters'")});
}

Query ReadQuery(const YamlNode& node, const Page& page, const FileContext& file) {
  Query query{.database = std::string(kDefaultDatabase)};
  ReadTarget(file.root, file, query);
  const YamlNode* named = node.IsMap() ? nullptr : FindNamedQuery(node.Text(), file);
  if (node.IsMap()) {
    if ((node.Find("sql") == nullptr) == (node.Find("query") == nullptr)) {
      throw node.Failure("this needs either 'sql' or 'query'", "give one of them");
    }
    if (const YamlNode* name = node.Find("query")) named = &GetNamedQuery(*name, file);
  }
  ReadSql(named != nullptr ? *named : node, file, query);
  if (named != nullptr && node.IsMap()) ReadTarget(node, file, query);
  CheckSql(page, query);
  return query;
}

}  // namespace forage::dashboard
