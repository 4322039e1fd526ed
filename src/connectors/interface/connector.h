#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/options.h"
#include "connectors/interface/input.h"
#include "connectors/interface/output.h"

namespace forage {

class QueryServer;
class TableStore;

// One end of a command, as the user wrote it.
struct Endpoint {
  std::string address;
  Options options;  // Of the connector's groups.
};

// How a connector serves as one of a transfer's two ends, or as a dashboard's server.
template <typename End>
struct Role {
  std::string example;  // Of an address, for the help.
  OptionGroups options;
  std::unique_ptr<End> (*open)(const Endpoint&) = nullptr;  // Null if it cannot.
};

// The setting that names a connector's usual server, for `forage doctor`.
struct ServerSetting {
  std::string name;  // Empty if the connector has none.
  std::string Settings::* value = nullptr;
  std::string (*ping)(const Settings&) = nullptr;  // Returns what answered, or throws.
};

// One row of the registry.
struct Connector {
  std::string noun;                  // As InputFacts::noun.
  std::vector<std::string> schemes;  // The empty one stands for a path.
  std::string suffix;                // If it is not empty, a path must end in it.
  Role<Input> input;
  Role<Output> output;
  Role<QueryServer> query_server;
  const TableStore* table_store = nullptr;  // If Hive tables can keep their rows in it.
  ServerSetting server_setting;
  // Those of the input's that `forage sync` takes. Empty if the input has no ChangeLog.
  OptionGroups log_options;
};

// In lower case, or empty for a path.
std::string SchemeOf(const std::string& address);
// A path, or that of a file URL.
std::string MachinePathOf(const std::string& address);

// Groups that several connectors have.
const OptionGroup& ColumnsOption();  // --columns
const OptionGroup& ModeOption();     // --mode
const OptionGroup& KeyOption();      // --key
const OptionGroup& FollowOptions();  // --follow and its kin, for a stream.

// Refuses an overwrite by only the rows that --where picks, unless it is forced.
void CheckOverwritesAll(const InputFacts& input, const TransferOptions& options);

}  // namespace forage
