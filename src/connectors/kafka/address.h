#pragma once

#include <chrono>
#include <map>
#include <string>

#include "base/secret.h"

namespace forage::kafka {

struct Address {
  std::string brokers;  // HOST:PORT,HOST:PORT
  std::string topic;
  std::map<std::string, Secret> properties;  // librdkafka's.
  // How long brokers that once answered may be silent.
  std::chrono::seconds timeout{60};

  std::string ToString() const { return "kafka://" + brokers + '/' + topic; }

  // From NAME=VALUE. `place` says where it stands, as no message may repeat it.
  void SetProperty(std::string_view assignment, const std::string& place);
  // Lines of NAME=VALUE, and comments.
  void ReadProperties(const std::string& file);
};

// kafka://[USER:PASSWORD@]HOST[:PORT][,HOST[:PORT]…]/TOPIC[?user=…&password=…]
// An account means SASL's PLAIN over TLS, until properties say otherwise.
Address ParseAddress(std::string_view url);

}  // namespace forage::kafka
