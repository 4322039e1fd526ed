#include <fmt/format.h>

#include <span>

#include "base/console.h"
#include "base/error.h"
#include "base/old_cluster.h"
#include "base/text.h"
#include "cli/fs_command.h"
#include "compat/hadoop/fronts.h"
#include "warehouse/fs/fs_shell.h"
#include "warehouse/warehouse.h"

namespace forage {
namespace {

using WordSpan = std::span<const std::string>;

WordSpan SkipLauncherOptions(WordSpan words) {
  while (words.size() > 1 && (words[0] == "--config" || words[0] == "--loglevel")) {
    if (words[0] == "--config") TakeConfigurationFolder("HADOOP_CONF_DIR", words[1]);
    words = words.subspan(2);
  }
  return words;
}

// An index only lets Hadoop split a file among tasks, so a file without one reads the same.
int RunLzoIndexer(WordSpan arguments) {
  const WordSpan paths = SkipGenericOptions(arguments);
  if (paths.empty()) {
    throw UsageError(
        {.cause = "the LZO indexer needs a path", .fix = "check for an unset variable"});
  }
  std::vector<std::string> listing = {"-ls", "-d"};
  listing.insert(listing.end(), paths.begin(), paths.end());
  const auto report = [](std::string_view line) {
    PrintMessage(fmt::format("LzoIndexer{}", line.substr(line.find(':'))));
  };
  const Warehouse warehouse(LoadSettings());
  const int code = RunFsCommand(warehouse.store(), listing,
                                {.result = [](std::string_view) {}, .message = report});
  if (code == 0) PrintMessage("LZO files need no index here, so none was written");
  return code;
}

// `words` are the jar, then its class.
int RunJar(WordSpan words) {
  const std::string main_class = words.size() > 1 ? words[1] : "";
  if (main_class.ends_with(".lzo.LzoIndexer") ||
      main_class.ends_with(".lzo.DistributedLzoIndexer")) {
    return RunLzoIndexer(words.subspan(2));
  }
  throw UsageError({.cause = fmt::format("hadoop jar {} is not supported: forage runs no Java",
                                         words.empty() ? "" : Printable(words[0])),
                    .fix = "only the LZO indexer is accepted; write other jobs in HiveQL"});
}

int RunLauncher(const std::string& program, WordSpan words, const std::string& supported) {
  words = SkipLauncherOptions(words);
  const std::string usage = fmt::format("use {} {} or version", program, supported);
  if (words.empty()) throw UsageError({.cause = program + " needs a subcommand", .fix = usage});
  const std::string& subcommand = words[0];
  if (subcommand == "dfs" || (subcommand == "fs" && program == "hadoop")) {
    if (const auto reason = WhyShimMayNotWrite()) PrintMessage("Warning: " + *reason);
    return RunFs({words.begin() + 1, words.end()});
  }
  if (subcommand == "jar" && program == "hadoop") return RunJar(words.subspan(1));
  if (subcommand == "version") return PrintFrontVersion("Hadoop");
  if (subcommand == "--help" || subcommand == "-help" || subcommand == "-h") {
    PrintResult(fmt::format("Usage: {} {} or version\n\n{}", program, supported, FsUsage()));
    return 0;
  }
  throw UsageError({.cause = fmt::format("{} {} is not supported", program, Printable(subcommand)),
                    .fix = subcommand == "distcp" ? "within forage, use hadoop fs -cp" : usage});
}

}  // namespace

int RunHadoop(const std::vector<std::string>& words) {
  return RunLauncher("hadoop", words, "fs, jar (for the LZO indexer)");
}

int RunHdfs(const std::vector<std::string>& words) { return RunLauncher("hdfs", words, "dfs"); }

}  // namespace forage
