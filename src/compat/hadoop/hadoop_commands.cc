#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "base/console.h"
#include "cli/fs_command.h"
#include "compat/fronts.h"
#include "compat/hadoop/fronts.h"

namespace forage {

int PrintFrontVersion(const std::string& original) {
  PrintResult(fmt::format("forage {}, in place of {}\n", FORAGE_VERSION, original));
  return 0;
}

void AddHadoopCommands(CLI::App& app) {
  AddWordsCommand(app, "hive", "Run HiveQL, with the arguments of Hive's own command", RunHive);
  AddWordsCommand(app, "beeline", "Run HiveQL, with Beeline's arguments and output", RunBeeline);
  AddWordsCommand(app, "hadoop", "Take the place of 'hadoop fs' and the LZO indexer", RunHadoop);
  AddWordsCommand(app, "hdfs", "Take the place of 'hdfs dfs'", RunHdfs);
  AddShimsCommand(app);
}

}  // namespace forage
