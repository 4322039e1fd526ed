#include "base/site_settings.h"

#include <fmt/format.h>

#include <fstream>
#include <functional>

#include "base/environment.h"
#include "base/error.h"
#include "base/hadoop_properties.h"
#include "base/site_engine.h"
#include "base/text.h"

namespace forage {
namespace {

constexpr int kSubstitutionsMax = 20;  // As in Hadoop.
constexpr const char* kQuorum = "hbase.zookeeper.quorum";

std::string NameNodeAddresses(const Settings& settings, const std::string& name, bool uses_tls) {
  const std::string key = uses_tls ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
  std::vector<std::string> suffixes;
  for (const std::string& node : Split(HadoopProperty(settings, "dfs.ha.namenodes." + name), ',')) {
    if (!Trim(node).empty()) suffixes.push_back(fmt::format(".{}.{}", name, Trim(node)));
  }
  if (suffixes.empty())
    suffixes.push_back(
        HadoopProperty(settings, "dfs.namenode.rpc-address." + name).empty() ? "" : '.' + name);
  std::vector<std::string> addresses;
  for (const std::string& suffix : suffixes) {
    const std::string rpc =
        suffix.empty() ? name : HadoopProperty(settings, "dfs.namenode.rpc-address" + suffix);
    std::string address = HadoopProperty(settings, key + suffix);
    if (address.empty()) address = "0.0.0.0";
    addresses.push_back(ReplaceAll(address, "0.0.0.0", rpc.substr(0, rpc.rfind(':'))));
  }
  return Join(addresses, ",");
}

// Empty if the variable is not set.
std::filesystem::path FolderIn(const char* variable) {
  std::filesystem::path folder = VariableOrEmpty(variable);
  if (folder.empty() || std::filesystem::is_directory(folder)) return folder;
  throw Error(
      {variable, Quoted(folder.string()) + " is not a folder", "mend the variable, or unset it"});
}

void CheckIsReadable(const std::filesystem::path& file) {
  if (std::filesystem::exists(file) && !std::ifstream(file))
    throw SystemError(file.string(), "cannot read", EACCES);
}

// Takes only HBase's own properties, so that the file never moves the warehouse. Returns its path,
// if it has any.
std::string LoadHbaseSite(Settings& settings) {
  std::filesystem::path file = FolderIn("HBASE_CONF_DIR") / "hbase-site.xml";
  if (file.has_parent_path()) {
    CheckIsReadable(file);
  } else if (const std::filesystem::path home = VariableOrEmpty("HBASE_HOME"); !home.empty()) {
    file = home / "conf" / file;
  } else {
    return "";
  }
  const std::map<std::string, std::string> properties = ReadHadoopProperties(file);
  for (const auto& [property, value] : properties) {
    if (property.starts_with("hbase.") || property.starts_with("zookeeper."))
      settings.hadoop_properties[property] = value;
  }
  // HBase's own default, which the file of a standalone server leaves unsaid.
  if (!properties.empty() && !settings.hadoop_properties.contains("hbase.masters"))
    settings.hadoop_properties.emplace(kQuorum, "127.0.0.1");
  return properties.empty() ? "" : file.string();
}

// Returns the file that each property came from.
std::map<std::string, std::string> LoadSiteFiles(Settings& settings) {
  std::map<std::string, std::string> origins;
  for (const auto& [variable, names] :
       std::initializer_list<std::pair<const char*, std::vector<const char*>>>{
           {"HADOOP_CONF_DIR", {"core-site.xml", "hdfs-site.xml", "hive-site.xml"}},
           {"HIVE_CONF_DIR", {"hive-site.xml", "metastore-site.xml"}}}) {
    const std::filesystem::path folder = FolderIn(variable);
    if (folder.empty()) continue;
    for (const char* name : names) {
      const std::filesystem::path file = folder / name;
      CheckIsReadable(file);
      for (auto& [property, value] : ReadHadoopProperties(file)) {
        settings.hadoop_properties[property] = std::move(value);
        origins[property] = fmt::format("{}, {}", file.string(), property);
      }
    }
  }
  return origins;
}

}  // namespace

std::string HadoopProperty(const Settings& settings, const std::string& name) {
  const auto raw = [&](const std::string& key) -> std::string {
    if (key.starts_with("env.")) return VariableOrEmpty(key.substr(4));
    const auto found = settings.hadoop_properties.find(key);
    return found == settings.hadoop_properties.end() ? "" : found->second;
  };
  std::string value = raw(name);
  for (int i = 0; i < kSubstitutionsMax; ++i) {
    const std::size_t start = value.find("${");
    const std::size_t end = value.find('}', start);
    if (end == std::string::npos) break;
    const std::string replacement = raw(value.substr(start + 2, end - start - 2));
    if (replacement.empty()) break;
    value.replace(start, end + 1 - start, replacement);
  }
  return value;
}

std::string FileSystemOf(const Settings& settings, const std::string& uri) {
  if (uri.starts_with("file:")) return "file:///";
  if (!uri.starts_with("hdfs://")) return uri;
  const std::string name = Split(uri, '/').at(2);
  const bool uses_tls = HadoopProperty(settings, "dfs.http.policy") == "HTTPS_ONLY";
  return fmt::format("{}://{}?name={}", uses_tls ? "swebhdfs" : "webhdfs",
                     NameNodeAddresses(settings, name, uses_tls), name);
}

std::string ZooKeeperServers(const std::string& quorum, const std::string& port) {
  std::vector<std::string> servers;
  for (const std::string& entry : Split(quorum, ',')) {
    if (Trim(entry).empty()) continue;
    std::string& server = servers.emplace_back(Trim(entry));
    if (server.find(':', server.find(']') + 1) == std::string::npos)
      server += ':' + (port.empty() ? std::to_string(kZooKeeperPort) : port);
  }
  return Join(servers, ",");
}

std::string SiteHbaseUrl(const Settings& settings) {
  std::string servers =
      ZooKeeperServers(HadoopProperty(settings, kQuorum),
                       HadoopProperty(settings, "hbase.zookeeper.property.clientPort"));
  if (servers.empty()) servers = HadoopProperty(settings, "hbase.masters");
  std::erase_if(servers, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (servers.ends_with(',')) servers.pop_back();
  return servers.empty() ? "" : "hbase://" + servers;
}

void ReadSiteFiles(Settings& settings, std::map<std::string, GivenSetting>& given) {
  const std::map<std::string, std::string> origins = LoadSiteFiles(settings);
  const std::string hbase_site = LoadHbaseSite(settings);
  if (const std::string url = SiteHbaseUrl(settings); !url.empty())
    given.emplace("hbase", GivenSetting{url, hbase_site.empty() ? "the site files" : hbase_site});
  const auto imply = [&](const char* setting, const char* property,
                         const std::function<std::string(const std::string&)>& convert) {
    const std::string value = HadoopProperty(settings, property);
    if (!value.empty() && !given.contains(setting))
      given[setting] = {convert(value), origins.at(property)};
  };
  for (const char* property : {"fs.defaultFS", "fs.default.name"}) {
    imply("filesystem", property,
          [&](const std::string& uri) { return FileSystemOf(settings, uri); });
  }
  for (const char* property : {"hive.metastore.uris", "metastore.thrift.uris"}) {
    imply("catalog", property, [](const std::string& uris) {
      std::string list = uris;
      std::erase_if(list, [](unsigned char letter) { return std::isspace(letter) != 0; });
      return list;
    });
  }
  // Tables in a catalog of forage's own would not be where this machine's Hive looks.
  imply("catalog", "javax.jdo.option.ConnectionURL", [&](const std::string&) -> std::string {
    throw Error({origins.at("javax.jdo.option.ConnectionURL"),
                 "Hive opens its Metastore's database itself, which forage cannot do",
                 "run 'hive --service metastore' and set hive.metastore.uris, or set "
                 "FORAGE_CATALOG=sqlite for a catalog of forage's own"});
  });
  if (const auto engine = ReadSiteEngine(settings, origins)) given.emplace("engine", *engine);
}

}  // namespace forage
