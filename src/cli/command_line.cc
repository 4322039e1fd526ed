#include <fmt/format.h>
#include <malloc.h>
#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <set>

#include "base/cancellation.h"
#include "base/console.h"
#include "base/secret_mask.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/transfer/outside_ends.h"
#include "commit/receipts.h"
#include "connectors/registry/registry.h"
#include "engine/duckdb_instance.h"
#include "iceberg/table/store/iceberg_store.h"
#include "pipeline/history/command_record.h"

namespace forage {
namespace {

constexpr auto kCommands = std::to_array<CommandGroup>({
    {"import", AddImportCommand},
    {"export", AddExportCommand},
    {"copy", AddCopyCommand},
    {"sync", AddSyncCommand},
    {"syncs", AddSyncsCommand},
    {"verify", AddVerifyCommand},
    {"sql", AddSqlCommand},
    {"fs", AddFsCommand},
    {"tables", AddTablesCommand},
    {"describe", AddDescribeCommand},
    {"bookmark", AddBookmarkCommand},
    {"compact", AddCompactCommand},
    {"restore", AddRestoreCommand},
    {"settle", AddSettleCommand},
    {"doctor", AddDoctorCommand},
    {"run runs step", AddPipelineCommands},
    {"serve", AddServeCommand},
});

// The history leaves out those that only look, and those that record their own runs.
const std::set<std::string> kUnrecordedCommands = {"tables", "describe", "doctor", "shims", "run",
                                                   "runs",   "syncs",    "serve",  "step"};

// CLI11 repeats the arguments that it rejects, such as the mysql client's flags for a password.
std::string WithoutPasswords(const std::string& message) {
  if (message.find(" -p") == std::string::npos &&
      message.find(" --password") == std::string::npos &&
      message.find("password=") == std::string::npos) {
    return WithoutUrlPasswords(message);
  }
  return message.substr(0, message.find(':')) + " (not shown, as it may hold a password)";
}

// Left alone, the allocator hands each batch's memory back to the kernel and faults it in again.
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

// liborc needs zone files even for UTC, and a slim machine has none.
void UseBundledZones() {
  std::error_code unknown;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", unknown);
  const auto zones = program.parent_path() / "zoneinfo";
  if (std::filesystem::exists(zones, unknown)) setenv("TZDIR", zones.c_str(), /*replace=*/1);
}

// Declaring every command's flags takes milliseconds, which a shell's loop would feel.
void AddCommands(CLI::App& app, std::span<const CommandGroup> fronts, const std::string& word) {
  std::vector<CommandGroup> groups(kCommands.begin(), kCommands.end());
  groups.insert(groups.end(), fronts.begin(), fronts.end());
  for (const CommandGroup& group : groups) {
    if (std::ranges::count(Split(group.names, ' '), word) == 0) continue;
    group.add(app);
    return;
  }
  for (const CommandGroup& group : groups) group.add(app);
}

struct Ending {
  int exit_code = 0;
  std::string error;
};

Ending ReportFailure(const std::string& message, int exit_code) {
  // A message may repeat an argument, and that may be a URL given in the wrong place.
  PrintMessage("forage: " + WithoutUrlPasswords(message));
  return {exit_code, message};
}

Ending ReportUsage(const CLI::App& app, const CLI::ParseError& error,
                   const std::string& first_word) {
  if (error.get_exit_code() == 0) return {app.exit(error)};  // --help and --version
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (!chosen.empty()) {
    return ReportFailure(fmt::format("{}; see 'forage {} --help'", WithoutPasswords(error.what()),
                                     chosen.front()->get_name()),
                         2);
  }
  if (first_word.empty()) {
    PrintMessage(app.help());
    return {2};
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) names.push_back(command->get_name());
  }
  return ReportFailure(
      fmt::format("there is no command {}; {}", Quoted(WithoutPasswords(first_word)),
                  NearNameHint(first_word, names, "see 'forage --help'")),
      2);
}

Ending ParseAndRun(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return {};
  } catch (const CLI::RuntimeError& error) {
    return {error.get_exit_code()};
  } catch (const CLI::ParseError& error) {
    return ReportUsage(app, error, argc > 1 ? argv[1] : "");
  } catch (const Error& error) {
    return ReportFailure(error.what(), error.ExitCode());
  } catch (const std::bad_alloc&) {
    return ReportFailure("out of memory", 1);
  } catch (const std::exception& error) {
    return ReportFailure(error.what(), 1);
  }
}

}  // namespace

int RunCommandLine(int argc, char** argv, std::span<const CommandGroup> fronts) {
  KeepFreedMemory();
  UseBundledZones();
  unsetenv("ARROW_TRACING_BACKEND");  // The bundled Arrow lacks the libraries that this asks for.
  RegisterConnectorStores();
  RegisterTableStore(IcebergStore());
  CancelOnSignals();
  CLI::App app(
      "Moves data between MySQL, a Hive warehouse, files and web APIs, runs HiveQL on it, "
      "schedules the work and charts the result.",
      "forage");
  app.set_version_flag("--version", "forage " FORAGE_VERSION);
  app.require_subcommand(1);
  AddCommands(app, fronts, argc > 1 ? argv[1] : "");
  std::optional<pipeline::CommandRecord> record;
  // This comes after the arguments have been accepted, and before the command's callback.
  app.parse_complete_callback([&] {
    if (kUnrecordedCommands.contains(app.get_subcommands().front()->get_name())) return;
    record.emplace(std::vector<std::string>(argv + 1, argv + argc), SecretOptions());
  });
  const Ending ending = ParseAndRun(app, argc, argv);
  if (record) record->Finish(ending.exit_code, ending.error);
  record.reset();
  engine::DuckDbInstance::RetireIdle();
  // This comes last, since a kill after it would let a rerun repeat an append.
  GiveUpReceiptsOfEndedRuns();
  return ending.exit_code;
}

}  // namespace forage
