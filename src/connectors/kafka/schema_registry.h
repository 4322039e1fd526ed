#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/secret.h"
#include "connectors/kafka/address.h"
#include "formats/avro/avro_schema.h"
#include "net/http_client.h"

// The client of a registry with Confluent's REST API.
namespace forage::kafka {

struct RegistryAddress {
  // Takes the registry's properties out of the brokers'. `urls` wins over schema.registry.url.
  // Nothing if neither names a registry.
  static std::optional<RegistryAddress> TakeFrom(Address& brokers, const std::string& urls);

  std::vector<std::string> urls;  // Without their accounts. Any of them may answer.
  std::string user;
  Secret password{""};
  net::Trust trust;
  std::chrono::seconds timeout{};
};

// The id that a message's value starts with. Nothing if it is not in the registry's wire format.
std::optional<std::uint32_t> SchemaIdOf(std::string_view value);
inline constexpr std::size_t kSchemaIdBytes = 5;

struct RegisteredSchema {
  avro::NodePtr schema;
  ErrorText fault;  // If there is no schema, why messages of that id cannot be read.
};

class SchemaRegistry {
 public:
  // The address must outlive it.
  explicit SchemaRegistry(const RegistryAddress& address);

  // Throws if the registry cannot be asked, which is no fault of a message.
  RegisteredSchema Find(std::uint32_t id);
  // Those that have been found so far. An id never changes its schema.
  std::set<std::uint32_t> KnownIds() const;

 private:
  struct Definition {
    std::string text;
    std::string type;
    std::vector<std::string> reference_paths;
  };

  std::optional<Definition> Fetch(const std::string& path);
  HttpReply Get(const std::string& path);
  void AddReferenced(const Definition& definition, std::set<std::string>& seen,
                     std::vector<std::string>& texts);

  const RegistryAddress& address_;
  HttpClient client_;
  std::size_t server_ = 0;
  std::map<std::uint32_t, RegisteredSchema> known_;
};

}  // namespace forage::kafka
