#include "connectors/kafka/schema_registry.h"

#include <endian.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/byte_buffer.h"
#include "base/text.h"
#include "base/url.h"
#include "net/http_pool.h"

namespace forage::kafka {
namespace {

std::string TakeProperty(Address& brokers, const std::string& name) {
  const auto node = brokers.properties.extract(name);
  return node ? node.mapped().Reveal() : "";
}

void AddRegistryUrl(const std::string& text, RegistryAddress& registry) {
  const Url url = Url::Split(Trim(text));
  const Url::Host& host = url.hosts[0];
  if ((url.scheme != "http" && url.scheme != "https") || host.name.empty() ||
      url.hosts.size() > 1 || !url.options.empty() ||
      (!host.port.empty() && !ParsePort(host.port))) {
    throw UsageError({.cause = "the schema registry's address is not valid",
                      .fix = "write it as https://[USER:PASSWORD@]HOST[:PORT]"});
  }
  if (url.user) registry.user = *url.user;
  if (url.password) registry.password = Secret(*url.password);
  std::string plain =
      fmt::format("{}://{}{}{}/{}", url.scheme,
                  host.name.find(':') == std::string::npos ? host.name : '[' + host.name + ']',
                  host.port.empty() ? "" : ":", host.port, url.path);
  while (plain.ends_with('/')) plain.pop_back();
  registry.urls.push_back(std::move(plain));
}

}  // namespace

std::optional<RegistryAddress> RegistryAddress::TakeFrom(Address& brokers,
                                                         const std::string& urls) {
  RegistryAddress registry{.timeout = brokers.timeout};
  const std::string stated_urls = TakeProperty(brokers, "schema.registry.url");
  for (const std::string prefix : {"", "schema.registry."}) {
    const std::string source = TakeProperty(brokers, prefix + "basic.auth.credentials.source");
    if (!source.empty() && source != "URL" && source != "USER_INFO") {
      throw UsageError({"the property basic.auth.credentials.source",
                        Quoted(source) + " is not supported", "use USER_INFO or URL"});
    }
    const std::string account = TakeProperty(brokers, prefix + "basic.auth.user.info");
    if (account.empty()) continue;
    const std::size_t colon = account.find(':');
    if (colon == std::string::npos)
      throw UsageError({"the property basic.auth.user.info", "it is not USER:PASSWORD"});
    registry.user = account.substr(0, colon);
    registry.password = Secret(account.substr(colon + 1));
  }
  const std::string store = TakeProperty(brokers, "schema.registry.ssl.truststore.location");
  const Secret store_password(TakeProperty(brokers, "schema.registry.ssl.truststore.password"));
  if (urls.empty() && stated_urls.empty()) return std::nullopt;
  if (!store.empty()) registry.trust.certificates = net::ReadTrustStore(store, store_password);
  registry.trust.fix =
      "name its authority's certificate in schema.registry.ssl.truststore.location";
  // A password may hold a comma.
  for (const std::string& url :
       Split(ReplaceAll(urls.empty() ? stated_urls : urls, ",http", "\nhttp"), '\n'))
    AddRegistryUrl(url, registry);
  return registry;
}

std::optional<std::uint32_t> SchemaIdOf(std::string_view value) {
  if (value.size() < kSchemaIdBytes || value[0] != '\0') return std::nullopt;
  return be32toh(LoadUnaligned<std::uint32_t>(value.data() + 1));
}

SchemaRegistry::SchemaRegistry(const RegistryAddress& address)
    : address_(address), client_({.trust = address.trust, .silence_timeout = address.timeout}) {}

std::set<std::uint32_t> SchemaRegistry::KnownIds() const {
  std::set<std::uint32_t> ids;
  for (const auto& entry : known_) ids.insert(entry.first);
  return ids;
}

HttpReply SchemaRegistry::Get(const std::string& path) {
  return Persist(address_.timeout, [&] {
    const std::string& server = address_.urls[server_];
    try {
      HttpReply reply = client_.Send(
          {.method = "GET",
           .url = server + path,
           .headers = {"Accept: application/vnd.schemaregistry.v1+json, application/json"},
           .user = address_.user,
           .password = address_.password.Reveal()});
      if (reply.status < 500 && reply.status != 429 && reply.status != 408) return reply;
      throw TransientError({.cause = fmt::format("it answered with the status {}", reply.status)});
    } catch (const Error& error) {
      server_ = (server_ + 1) % address_.urls.size();
      error.ThrowAt("the schema registry " + server);
    }
  });
}

// Nothing if the registry says that it has no such schema, subject or version.
std::optional<SchemaRegistry::Definition> SchemaRegistry::Fetch(const std::string& path) {
  const HttpReply reply = Get(path);
  const std::string place = "the schema registry " + address_.urls[server_];
  if (reply.status == 401 || reply.status == 403) {
    throw Error({place, fmt::format("it refused the request with the status {}", reply.status),
                 "give an account that may read schemas, as basic.auth.user.info=USER:PASSWORD"});
  }
  try {
    const auto body = nlohmann::json::parse(reply.body);
    const int code = body.value("error_code", 0);
    if (reply.status == 404 && code >= 40401 && code <= 40403) return std::nullopt;
    Definition definition{body.at("schema"), body.value("schemaType", "AVRO")};
    if (!body.contains("references")) return definition;
    for (const nlohmann::json& reference : body.at("references")) {
      definition.reference_paths.push_back(
          fmt::format("/subjects/{}/versions/{}?deleted=true",
                      UrlEncoded(reference.at("subject").get<std::string>()),
                      reference.at("version").get<int>()));
    }
    return definition;
  } catch (const nlohmann::json::exception&) {
    throw Error(
        {place,
         fmt::format("its answer to {}, with the status {}, is no schema", path, reply.status),
         "check that the address is a schema registry's"});
  }
}

// Each comes after those that it uses.
void SchemaRegistry::AddReferenced(const Definition& definition, std::set<std::string>& seen,
                                   std::vector<std::string>& texts) {
  constexpr std::size_t kReferencesMax = 1000;
  for (const std::string& path : definition.reference_paths) {
    if (!seen.insert(path).second) continue;
    const std::optional<Definition> used = Fetch(path);
    if (!used || seen.size() > kReferencesMax) {
      throw Error({"the schema registry " + address_.urls[server_],
                   used ? "a schema has over 1,000 references"
                        : "a schema refers to " + path + ", which it lacks"});
    }
    AddReferenced(*used, seen, texts);
    texts.push_back(used->text);
  }
}

RegisteredSchema SchemaRegistry::Find(std::uint32_t id) {
  if (const auto known = known_.find(id); known != known_.end()) return known->second;
  const std::optional<Definition> definition = Fetch(fmt::format("/schemas/ids/{}", id));
  if (!definition) {
    return {.fault = {.cause = fmt::format("the registry has no schema of the id {}", id),
                      .fix = "name the registry that the topic's producers use"}};
  }
  const std::string place = fmt::format("schema {}", id);
  if (definition->type != "AVRO") {
    return known_[id] = {.fault = {place,
                                   "its type " + Quoted(definition->type) + " is not supported",
                                   "take the bytes with --source-format raw --type value=binary"}};
  }
  std::set<std::string> seen;
  std::vector<std::string> referenced;
  AddReferenced(*definition, seen, referenced);
  try {
    return known_[id] = {avro::ParseSchema(definition->text, referenced)};
  } catch (const Error& error) {
    return known_[id] = {.fault = error.At(place).text()};
  }
}

}  // namespace forage::kafka
