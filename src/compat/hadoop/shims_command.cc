#include <fmt/format.h>
#include <unistd.h>
#include <CLI/CLI.hpp>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/console.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/old_cluster.h"
#include "base/settings.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "cli/options.h"
#include "compat/hadoop/fronts.h"
#include "storage/local_file_system.h"

namespace forage {
namespace {

constexpr auto kShimNames = std::to_array<std::string_view>(
    {"beeline", "hadoop", "hdfs", "hive", "sqoop", "sqoop-codegen", "sqoop-create-hive-table",
     "sqoop-eval", "sqoop-export", "sqoop-help", "sqoop-import", "sqoop-import-all-tables",
     "sqoop-job", "sqoop-list-databases", "sqoop-list-tables", "sqoop-merge", "sqoop-version"});

constexpr std::string_view kShimStart =
    "#!/bin/sh\n# Written by 'forage shims', which replaces it when run again.\n";

struct ShimsArguments {
  std::string folder;
  std::vector<std::string> replaced_hosts;
  bool ignores_hadoop = false;
};

std::string CheckReplacedHost(const std::string& host) {
  const bool is_host = !host.empty() && host.find_first_of("/@ ") == std::string::npos &&
                       (host.ends_with(']') || host.find(':') == std::string::npos);
  return is_host ? "" : "give a host's name alone, with no scheme or port";
}

void CheckIsShimOrFree(const Path& file) {
  std::error_code missing;
  if (!std::filesystem::exists(std::filesystem::symlink_status(file.absolute(), missing))) return;
  std::string start(kShimStart.size(), '\0');
  if (std::filesystem::is_regular_file(file.absolute(), missing)) {
    std::ifstream(file.absolute()).read(start.data(), std::ssize(start));
  }
  if (start == kShimStart) return;
  throw Error({file.absolute(), "this is not one of forage's shims, so none was written",
               "move it aside, or choose another folder"});
}

// The lines that give a shim this command's home and settings, whatever its caller has set.
std::string PinnedEnvironment(const ShimsArguments& arguments, const Settings& settings,
                              const Path& folder, const std::optional<std::string>& configuration) {
  std::string lines;
  const auto pin = [&](const std::string& variable, const std::string& value) {
    lines += value.empty() ? fmt::format("unset {}\n", variable)
                           : fmt::format("export {}={}\n", variable, ShellQuoted(value));
  };
  pin("FORAGE_HOME", settings.home);
  for (const std::string& name : SettingNames()) {
    const std::string variable = "FORAGE_" + ToUpper(name);
    if (ToLower(VariableOrEmpty(variable)).find("password=") != std::string::npos) {
      throw Error({variable, "it holds a password, which anyone could read in a shim",
                   "move the setting to config.yaml, or the password to FORAGE_ENGINE_PASSWORD"});
    }
    pin(variable, VariableOrEmpty(variable));
  }
  pin(kShimsVariable, folder.absolute());
  // The caller's own configuration chooses no warehouse, but may show that another is meant.
  lines += fmt::format(
      "export {0}={1}:\"$HADOOP_CONF_DIR:$HIVE_CONF_DIR:${0}\"\n", kSeenConfigurationVariable,
      ShellQuoted(std::filesystem::path(configuration.value_or("")).parent_path().string()));
  lines += fmt::format("export {}=\"$HIVE_CONF_DIR\"\n", kHivercFolderVariable);
  for (const char* variable : {"HADOOP_CONF_DIR", "HIVE_CONF_DIR", "HBASE_CONF_DIR"}) {
    const std::string given = VariableOrEmpty(variable);
    pin(variable, given.empty() ? "" : Path::OnMachine(given).absolute());
  }
  lines += fmt::format("if [ -e {} ]; then unset HADOOP_CONF_DIR HIVE_CONF_DIR; fi\n",
                       ShellQuoted((folder / kIgnoreHadoopFile).absolute()));
  std::vector<std::string> hosts = arguments.replaced_hosts;
  hosts.push_back(VariableOrEmpty(kReplacedHostsVariable));
  std::erase(hosts, "");
  if (!hosts.empty()) {
    lines += fmt::format("export {0}={1},\"${0}\"\n", kReplacedHostsVariable,
                         ShellQuoted(Join(hosts, ",")));
  }
  return lines;
}

// A cron job that starts meanwhile finds the old shim or the new one.
void WriteShim(FileSystem& files, const Path& file, const std::string& text) {
  using enum std::filesystem::perms;
  const Path draft = file.Parent() / fmt::format(".{}.{}", file.Name(), getpid());
  files.Remove(draft);
  files.Append(draft, text);
  std::filesystem::permissions(draft.absolute(), owner_exec | group_exec | others_exec,
                               std::filesystem::perm_options::add);
  files.Sync(draft);
  files.Replace(draft, file);
}

std::string WarehouseOfShims(const Settings& settings) {
  std::vector<std::string> parts;
  for (const auto& [name, url] :
       {std::pair("filesystem", settings.filesystem), std::pair("catalog", settings.catalog),
        std::pair("engine", settings.engine)}) {
    if (!url.empty()) parts.push_back(fmt::format("{} from {}", name, settings.origins.at(name)));
  }
  return parts.empty() ? "the warehouse of " + settings.home.string()
                       : fmt::format("a cluster ({})", Join(parts, "; "));
}

// Drops the variables that name a cluster if the user has chosen so, now or earlier.
bool ApplyChoiceToIgnoreHadoop(const ShimsArguments& arguments, const Path& folder) {
  const std::string choice = (folder / kIgnoreHadoopFile).absolute();
  std::error_code unknown;
  if (!arguments.ignores_hadoop && !std::filesystem::exists(choice, unknown)) return false;
  for (const char* variable : {"HADOOP_CONF_DIR", "HIVE_CONF_DIR"}) {
    if (!arguments.ignores_hadoop && !VariableOrEmpty(variable).empty()) {
      PrintMessage(fmt::format("Warning: {} is ignored; to use it, remove {} and run this again",
                               variable, choice));
    }
    unsetenv(variable);
  }
  return true;
}

void WriteShims(const ShimsArguments& arguments) {
  const Path folder = Path::OnMachine(arguments.folder);
  const bool ignores_hadoop = ApplyChoiceToIgnoreHadoop(arguments, folder);
  const Settings settings = LoadSettings();
  const Path bin = folder / "bin";
  for (const std::string_view name : kShimNames) CheckIsShimOrFree(bin / name);

  setenv(kShimsVariable, folder.absolute().c_str(), /*replace=*/1);
  const std::string start =
      fmt::format("{}{}exec {}", kShimStart,
                  PinnedEnvironment(arguments, settings, folder,
                                    ignores_hadoop ? std::nullopt : FindHadoopConfiguration()),
                  ShellQuoted(std::filesystem::read_symlink("/proc/self/exe").string()));
  LocalFileSystem files("/");
  files.MakeFolders(bin);
  if (arguments.ignores_hadoop) files.Append(folder / kIgnoreHadoopFile, "");
  for (const std::string_view name : kShimNames) {
    const std::string words = ReplaceAll(name, "sqoop-", "sqoop ");
    WriteShim(files, bin / name, fmt::format("{} {} \"$@\"\n", start, words));
  }
  files.Sync(bin);

  PrintMessage(fmt::format(
      "Wrote sqoop, hive, beeline, hadoop and hdfs into {}, for {}\n"
      "Put that folder first on PATH, or set HIVE_HOME, SQOOP_HOME and HADOOP_HOME to {}",
      bin.absolute(), WarehouseOfShims(settings), folder.absolute()));
  if (const auto reason = WhyShimMayNotWrite()) {
    PrintMessage(
        fmt::format("Warning: {}. They will write nothing until you choose forage's by "
                    "adding --ignore-hadoop to this command, or Hadoop's by running it with "
                    "HADOOP_CONF_DIR and HIVE_CONF_DIR set.",
                    *reason));
  }
}

}  // namespace

void AddShimsCommand(CLI::App& app) {
  const auto arguments = std::make_shared<ShimsArguments>();
  CLI::App* command = app.add_subcommand(
      "shims", "Write sqoop, hive, beeline, hadoop and hdfs into DIR/bin, for existing scripts");
  AddText(*command, "DIR", arguments->folder, "", "Serves as HIVE_HOME, SQOOP_HOME and HADOOP_HOME")
      ->required();
  command
      ->add_option("--replaces", arguments->replaced_hosts,
                   "hdfs:// and jdbc:hive2:// URLs of this host now mean forage's warehouse")
      ->type_name("HOST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CheckReplacedHost);
  command->add_flag("--ignore-hadoop", arguments->ignores_hadoop,
                    "Write to forage's warehouse although this machine is set up for Hadoop");
  command->callback([arguments] { WriteShims(*arguments); });
}

}  // namespace forage
