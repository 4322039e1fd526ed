#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/console.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "catalog/metastore/metastore_catalog.h"
#include "catalog/rest/rest_catalog.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/sync/sync_source.h"
#include "cli/transfer/outside_ends.h"
#include "connectors/registry/registry.h"
#include "hive2/hive2_session.h"
#include "storage/open_file_system.h"
#include "transfer/sync/sync.h"
#include "warehouse/warehouse.h"

namespace forage {
namespace {

struct Finding {
  std::string setting;
  std::string value;
  std::function<std::string()> check;  // Returns what answered, or throws.
};

std::string OrElse(const std::string& value, const std::string& otherwise) {
  return value.empty() ? otherwise : value;
}

std::string CheckFileSystem(const Settings& settings) {
  return Counted(std::ssize(OpenFileSystem(settings)->List(Path())), "name") + " in its root";
}

// The catalog and the file system must also agree, and let this user take locks.
std::string CheckWarehouse(const Settings& settings) {
  Warehouse warehouse(settings);
  const Path folder = warehouse.catalog().GetDatabase(kDefaultDatabase).location;
  const ReadSnapshot snapshot(warehouse.store(), std::vector{DatabaseResource(kDefaultDatabase)});
  return "locks work; the default database is in " + warehouse.files().MachinePath(folder);
}

std::vector<Finding> ListFindings(const Settings& settings) {
  const auto if_set = [&](const std::string& value, std::string (*describe)(const Settings&)) {
    return value.empty() ? std::function<std::string()>()
                         : [&settings, describe] { return describe(settings); };
  };
  const bool is_rest = UsesRestCatalog(settings);
  const bool asks_metastore =
      !settings.catalog.empty() && !is_rest && !settings.origins.contains("warehouse");
  std::vector<Finding> findings = {
      {"home", settings.home},
      {"filesystem", OrElse(settings.filesystem, "file://" + settings.filesystem_root.string()),
       [&] { return CheckFileSystem(settings); }},
      {"catalog", OrElse(settings.catalog, "sqlite"),
       if_set(settings.catalog, is_rest ? DescribeRestCatalog : DescribeMetastore)},
      {"warehouse", asks_metastore ? "the Metastore's" : settings.warehouse,
       [&] { return CheckWarehouse(settings); }},
      {"engine", OrElse(settings.engine.substr(0, settings.engine.find(';')), "embedded"),
       if_set(settings.engine, DescribeEngine)}};
  for (const Connector* connector : Connectors()) {
    const auto& [name, value, ping] = connector->server_setting;
    if (name.empty()) continue;
    findings.push_back({name, OrElse(settings.*value, "none"), if_set(settings.*value, ping)});
  }
  findings.insert(findings.end(),
                  {{"timezone", OrElse(settings.timezone, "the machine's")},
                   {"java_home", OrElse(settings.java_home, "JAVA_HOME, or java on the PATH")},
                   {"hive_home", OrElse(settings.hive_home, "HIVE_HOME or SPARK_HOME")},
                   {"memory_limit", HumanBytes(MemoryLimitBytes(settings))},
                   {"lock_timeout", std::to_string(settings.lock_timeout.count())},
                   {"lease_time", std::to_string(settings.lease_time.count())},
                   {"trash_hours", std::to_string(settings.trash_hours.count())}});
  return findings;
}

Finding FindingOfSyncSource(const Settings& settings, const Endpoint& source) {
  const std::shared_ptr<Input> input = OpenSyncSource(source, {});
  return {"source", input->facts().name, [&settings, input] {
            Warehouse warehouse(settings);
            return ChangeLogOf(warehouse, *input)->Check();
          }};
}

void RunDoctor(const std::optional<Endpoint>& source, bool as_json) {
  const Settings settings = LoadSettings();
  std::vector<Finding> findings = ListFindings(settings);
  if (source) findings.push_back(FindingOfSyncSource(settings, *source));
  std::vector<std::vector<std::string>> rows = {{"setting", "value", "from", "state"}};
  nlohmann::ordered_json report;
  bool is_well = true;
  for (const Finding& finding : findings) {
    const auto origin = settings.origins.find(finding.setting);
    auto& row = rows.emplace_back(std::vector<std::string>{
        finding.setting, SecretMask().HideCredentials(WithoutUrlPasswords(finding.value)),
        origin != settings.origins.end() ? origin->second
        : finding.setting == "source"    ? "argument"
                                         : "default",
        ""});
    try {
      if (finding.check) row[3] = "ok: " + finding.check();
    } catch (const Error& error) {
      row[3] = "FAILS: " + WithoutUrlPasswords(error.what());
      is_well = false;
    }
    report[finding.setting] = {{"value", row[1]}, {"from", row[2]}, {"state", row[3]}};
  }
  PrintResult(
      as_json ? report.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n'
              : AlignColumns(rows, "llll"));
  if (!is_well) throw CLI::RuntimeError(1);
}

}  // namespace

void AddDoctorCommand(CLI::App& app) {
  const auto as_json = std::make_shared<bool>(false);
  CLI::App& command = *app.add_subcommand(
      "doctor", "Show each setting, where it came from, and whether its server answers");
  command.add_flag("--json", *as_json, "Print JSON");
  const auto source = std::make_shared<std::string>();
  AddText(command, "source", *source, "TEXT", "Also check that this database can be synced");
  const auto flags = std::make_shared<DeclaredFlags>(command, LogOptionGroups());
  command.callback([as_json, source, flags] {
    if (source->empty()) flags->Take({}, "a check with no source");
    RunDoctor(source->empty() ? std::nullopt : std::optional(SyncEndpoint(*source, *flags)),
              *as_json);
  });
}

}  // namespace forage
