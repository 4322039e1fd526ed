#include "hive2/hive2_url.h"

#include "base/site_settings.h"
#include "base/text.h"

namespace forage {
namespace {

// Removes the mark and what follows it, and returns that as a list.
std::vector<std::string> CutOffList(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  std::vector<std::string> items = Split(text.substr(at + 1), ';');
  std::erase(items, "");
  text = text.substr(0, at);
  return items;
}

// Before Hive 0.14 these parameters had other names, and two were written among the settings.
void RenameOldParameters(Hive2Url& url) {
  static const std::map<std::string, std::string> new_names = {
      {"hive.server2.transport.mode", "transportMode"},
      {"hive.server2.thrift.http.path", "httpPath"},
      {"sasl.qop", "saslQop"}};
  for (const auto& [old_name, name] : new_names) {
    if (url.parameters.contains(old_name)) url.parameters.emplace(name, url.parameters[old_name]);
  }
  std::erase_if(url.hiveconfs, [&](const std::string& pair) {
    const std::size_t equals = pair.find('=');
    const auto renamed = new_names.find(pair.substr(0, equals));
    if (renamed == new_names.end() || equals == std::string::npos) return false;
    url.parameters.emplace(renamed->second, pair.substr(equals + 1));
    return true;
  });
}

}  // namespace

Hive2Url Hive2Url::Parse(std::string_view url) {
  url.remove_prefix(url.find("://") + 3);
  Hive2Url parsed = {.hivevars = CutOffList(url, '#')};
  parsed.hiveconfs = CutOffList(url, '?');
  for (const std::string& parameter : CutOffList(url, ';')) {
    const std::size_t equals = std::min(parameter.find('='), parameter.size());
    if (parameter.starts_with("hivevar:")) {
      parsed.hivevars.push_back(parameter.substr(parameter.find(':') + 1));
    } else if (parameter.starts_with("hiveconf:")) {
      parsed.hiveconfs.push_back(parameter.substr(parameter.find(':') + 1));
    } else {
      parsed.parameters[parameter.substr(0, equals)] =
          parameter.substr(std::min(equals + 1, parameter.size()));
    }
  }
  const std::vector<std::string> database = CutOffList(url, '/');
  if (!database.empty()) parsed.database = database.front();
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = std::min(url.find(':'), at);
    parsed.parameters.emplace("user", PercentDecode(url.substr(0, colon)));
    if (colon < at) {
      parsed.parameters.emplace("password", PercentDecode(url.substr(colon + 1, at - colon - 1)));
    }
    url.remove_prefix(at + 1);
  }
  RenameOldParameters(parsed);
  const std::string hosts(url);
  if (!hosts.empty())
    parsed.authorities = Split(parsed.UsesZooKeeper() ? ZooKeeperServers(hosts, "") : hosts, ',');
  return parsed;
}

std::string Hive2Url::Parameter(std::string_view name, std::string_view otherwise) const {
  for (const auto& [given, value] : parameters) {
    if (EqualsIgnoreCase(given, name) && !value.empty()) return value;
  }
  return std::string(otherwise);
}

bool Hive2Url::UsesZooKeeper() const {
  return ToLower(Parameter("serviceDiscoveryMode")).starts_with("zookeeper");
}

}  // namespace forage
