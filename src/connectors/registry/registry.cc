#include "connectors/registry/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "connectors/files/files_connector.h"
#include "connectors/hbase/hbase_connector.h"
#include "connectors/http/web_connector.h"
#include "connectors/kafka/kafka_connector.h"
#include "connectors/mysql/mysql_connector.h"
#include "warehouse/table_store.h"

namespace forage {
namespace {

template <typename End>
const Connector& ConnectorFor(const std::string& address, Role<End> Connector::* role,
                              std::string_view verb) {
  const std::string scheme = SchemeOf(address);
  std::vector<std::string> examples;
  for (const Connector* connector : Connectors()) {
    if ((connector->*role).open == nullptr) continue;
    if (std::ranges::count(connector->schemes, scheme) > 0 &&
        ToLower(address).ends_with(connector->suffix)) {
      return *connector;
    }
    examples.push_back((connector->*role).example);
  }
  throw UsageError({.cause = fmt::format("{} {}:// is not supported", verb, Printable(scheme)),
                    .fix = "give one of these: " + Join(examples, ", ")});
}

}  // namespace

// An address goes to the first that takes it.
const std::vector<const Connector*>& Connectors() {
  static const std::vector<const Connector*> kConnectors = {
      &mysql::MysqlConnector(),    //
      &mysql::IbdFileConnector(),  //
      &kafka::KafkaConnector(),    //
      &hbase::HBaseConnector(),    //
      &http::WebConnector(),       //
      &files::FilesConnector(),    //
  };
  return kConnectors;
}

const Connector& ConnectorToRead(const std::string& address) {
  return ConnectorFor(address, &Connector::input, "reading from");
}

const Connector& ConnectorToWrite(const std::string& address) {
  return ConnectorFor(address, &Connector::output, "exporting to");
}

const Connector& ConnectorToQuery(const std::string& address) {
  return ConnectorFor(address, &Connector::query_server, "querying");
}

void RegisterConnectorStores() {
  for (const Connector* connector : Connectors()) {
    if (connector->table_store != nullptr) RegisterTableStore(*connector->table_store);
  }
}

}  // namespace forage
