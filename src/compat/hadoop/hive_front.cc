#include "base/console.h"
#include "base/old_cluster.h"
#include "compat/hadoop/beeline.h"
#include "compat/hadoop/fronts.h"
#include "compat/hadoop/hive_arguments.h"

namespace forage {
namespace {

constexpr std::string_view kHiveUsage = R"(Usage: hive | beeline [FLAG...]

Runs HiveQL on forage's warehouse. With neither -e nor -f: standard input, or a shell.

  -e SQL, -f FILE         What to run
  -i FILE                 Run this first
  --hivevar NAME=VALUE    Set ${NAME}; also -d and --define
  --hiveconf NAME=VALUE   Set a Hive setting, or ${hiveconf:NAME}
  --database NAME         Start in this database
  -S, --silent            Print only results, warnings and errors
  -v, --verbose           In hive, print each statement before it runs

Beeline's flags, any of which makes hive print as Beeline does:

  -u URL                  jdbc:hive2://HOST:PORT for a server; with no host, forage's warehouse
  -c NAME                 The URL of that name in beeline-site.xml
  -n USER, -p PASSWORD    For the server; -w FILE reads the password from a file
  --outputformat=FORMAT   table, vertical, csv2, tsv2, dsv, csv, tsv, json, jsonfile, xmlattr
                          or xmlelements
  --showHeader=false, --headerInterval=ROWS, --delimiterForDSV=C, --nullemptystring=true,
  --escapeCRLF=true, --maxColumnWidth=N, --truncateTable=true, --maxWidth=N
  --force=true            Go on after a failure; the exit code is still 1
)";

int RunHiveFront(const std::vector<std::string>& words, bool is_beeline) {
  const HiveArguments arguments = ParseHiveArguments(words);
  if (arguments.wants_version) return PrintFrontVersion(is_beeline ? "Beeline" : "Hive");
  if (arguments.wants_help) {
    PrintResult(kHiveUsage);
    return 0;
  }
  if (const auto reason = WhyShimMayNotWrite()) PrintMessage("Warning: " + *reason);
  return is_beeline || arguments.has_beeline_flag ? RunAsBeeline(arguments)
                                                  : RunSql(arguments.sql, OutputStyle::kHive);
}

}  // namespace

int RunHive(const std::vector<std::string>& words) { return RunHiveFront(words, false); }

int RunBeeline(const std::vector<std::string>& words) { return RunHiveFront(words, true); }

}  // namespace forage
