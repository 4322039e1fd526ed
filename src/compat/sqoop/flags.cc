#include "compat/sqoop/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace forage::sqoop {
namespace {

constexpr unsigned kImports = kImport | kImportAll;
constexpr unsigned kTransfers = kImports | kExport;
constexpr unsigned kHive = kImports | kCreateHiveTable | kCodegen;
constexpr unsigned kText = kHive | kExport;
constexpr unsigned kConnected = kText | kEval | kList;
constexpr unsigned kAnyTool = kConnected | kMerge | kJob;
constexpr FlagUse kMayBeEmpty = FlagUse::kMayBeEmpty;
constexpr FlagUse kNoEffect = FlagUse::kNoEffect;

constexpr auto kFlags = std::to_array<Flag>({
    {"connect", "JDBC-URL", kConnected, "db.connect.string"},
    {"username", "NAME", kConnected, "db.username"},
    {"password", "TEXT", kConnected, "db.password", kMayBeEmpty},
    {"password-file", "PATH", kConnected, "db.password.file"},
    {"P", "", kConnected, "db.require.password"},
    {"connection-param-file", "FILE", kConnected},
    {"relaxed-isolation", "", kConnected, "relaxed.isolation"},

    {"table", "TABLE", kText & ~kImportAll, "db.table"},
    {"columns", "A,B", kImport | kExport | kCodegen, "db.column.list"},
    {"where", "SQL", kImport, "db.where.clause", kMayBeEmpty},
    {"query", "SQL", kImport | kEval | kCodegen, "db.query"},
    {"exclude-tables", "A,B", kImportAll, "import.all_tables.exclude", kMayBeEmpty},
    {"target-dir", "PATH", kImport | kMerge, "hdfs.target.dir"},
    {"warehouse-dir", "PATH", kImports, "hdfs.warehouse.dir"},
    {"delete-target-dir", "", kImports, "hdfs.delete-target.dir"},
    {"append", "", kImport, "hdfs.append.dir"},
    {"num-mappers", "N", kTransfers, "mapreduce.num.mappers"},
    {"split-by", "COLUMN", kImport, "db.split.column"},
    {"split-limit", "N", kImport, "split.limit"},
    {"boundary-query", "SQL", kImport, "db.query.boundary"},
    {"autoreset-to-one-mapper", "", kImports, "reset.onemapper"},
    {"as-textfile", "", kImports},
    {"as-parquetfile", "", kImports},
    {"as-avrodatafile", "", kImports},
    {"as-sequencefile", "", kImports},
    {"compress", "", kImports, "enable.compression"},
    {"compression-codec", "CODEC", kImports, "compression.codec"},
    {"map-column-java", "A=TYPE,...", kText, "map.column.java"},
    {"map-column-hive", "A=TYPE,...", kText, "map.column.hive"},
    {"direct", "", kTransfers, "direct.import"},
    {"validate", "", kImport | kExport},
    {"validator", "CLASS", kImport | kExport},
    {"validation-threshold", "CLASS", kImport | kExport},
    {"validation-failurehandler", "CLASS", kImport | kExport},
    {"incremental", "append|lastmodified", kImport, "incremental.mode"},
    {"check-column", "COLUMN", kImport, "incremental.col"},
    {"last-value", "VALUE", kImport, "incremental.last.value"},
    {"merge-key", "COLUMN", kImport | kMerge, "merge.key.col"},
    {"new-data", "PATH", kMerge, "merge.new.path"},
    {"onto", "PATH", kMerge, "merge.old.path"},
    {"class-name", "NAME", kText | kMerge, "codegen.java.classname"},
    {"package-name", "NAME", kText, "codegen.java.packagename"},

    // A space or a tab is a delimiter, so the parser of characters checks these for emptiness.
    {"fields-terminated-by", "CHAR", kText, "", kMayBeEmpty},
    {"lines-terminated-by", "CHAR", kText, "", kMayBeEmpty},
    {"escaped-by", "CHAR", kText, "", kMayBeEmpty},
    {"enclosed-by", "CHAR", kText, "", kMayBeEmpty},
    {"optionally-enclosed-by", "CHAR", kText, "", kMayBeEmpty},
    {"mysql-delimiters", "", kText},
    {"null-string", "TEXT", kText, "null.string", kMayBeEmpty},
    {"null-non-string", "TEXT", kText, "null.non-string", kMayBeEmpty},
    {"input-fields-terminated-by", "CHAR", kText, "", kMayBeEmpty},
    {"input-lines-terminated-by", "CHAR", kText, "", kMayBeEmpty},
    {"input-escaped-by", "CHAR", kText, "", kMayBeEmpty},
    {"input-enclosed-by", "CHAR", kText, "", kMayBeEmpty},
    {"input-optionally-enclosed-by", "CHAR", kText, "", kMayBeEmpty},
    {"input-null-string", "TEXT", kText, "input.null.string", kMayBeEmpty},
    {"input-null-non-string", "TEXT", kText, "input.null.non-string", kMayBeEmpty},

    {"hive-import", "", kHive, "hive.import"},
    {"hive-table", "TABLE", kHive, "hive.table.name"},
    {"hive-database", "DATABASE", kHive, "hive.database.name"},
    {"hive-overwrite", "", kHive, "hive.overwrite.table"},
    {"create-hive-table", "", kHive, "hive.fail.table.exists"},
    {"external-table-dir", "PATH", kHive, "hive.external.table.dir"},
    {"hive-drop-import-delims", "", kHive, "hive.drop.delims"},
    {"hive-delims-replacement", "TEXT", kHive, "hive.delims.replacement", kMayBeEmpty},
    {"hive-partition-key", "NAME", kText, "hive.partition.key"},
    {"hive-partition-value", "TEXT", kText, "hive.partition.value"},
    {"hcatalog-table", "TABLE", kImport | kExport, "hcatalog.table.name"},
    {"hcatalog-database", "DATABASE", kImport | kExport, "hcatalog.database.name"},
    {"hcatalog-partition-keys", "A,B", kImport | kExport, "hcatalog.partition.keys"},
    {"hcatalog-partition-values", "X,Y", kImport | kExport, "hcatalog.partition.values"},
    {"create-hcatalog-table", "", kImport, "hcatalog.create.table"},
    {"drop-and-create-hcatalog-table", "", kImport, "hcatalog.drop.and.create.table"},
    {"hcatalog-storage-stanza", "HIVEQL", kImport, "hcatalog.storage.stanza"},

    {"hbase-table", "TABLE", kImport, "hbase.table"},
    {"column-family", "FAMILY", kImport, "hbase.col.family"},
    {"hbase-row-key", "A,B", kImport, "hbase.row.key.col"},
    {"hbase-create-table", "", kImport, "hbase.create.table"},
    {"hbase-bulkload", "", kImport, "hbase.bulk.load.enabled"},
    {"hbase-null-incremental-mode", "delete|ignore", kImport, "hbase.null.incremental.mode"},

    {"export-dir", "PATH", kExport, "export.source.dir"},
    {"update-key", "A,B", kExport, "export.update.col"},
    {"update-mode", "updateonly|allowinsert", kExport, "export.new.update"},
    {"staging-table", "TABLE", kExport, "db.export.staging.table"},
    {"clear-staging-table", "", kExport, "db.clear.staging.table"},
    {"force", "", kExport},

    {"create", "JOB", kJob},
    {"exec", "JOB", kJob},
    {"show", "JOB", kJob},
    {"delete", "JOB", kJob},
    {"list", "", kJob},
    {"help", "", kAnyTool},

    {"meta-connect", "JDBC-URL", kJob, "", kNoEffect},
    {"verbose", "", kAnyTool, "", kNoEffect},
    {"driver", "CLASS", kConnected, "jdbc.driver.class", kNoEffect},
    {"connection-manager", "CLASS", kConnected, "connection.manager", kNoEffect},
    {"metadata-transaction-isolation-level", "LEVEL", kConnected, "", kNoEffect},
    {"oracle-escaping-disabled", "BOOLEAN", kConnected, "", kNoEffect},
    {"escape-mapping-column-names", "BOOLEAN", kText, "", kNoEffect},
    {"throw-on-error", "", kConnected, "", kNoEffect},
    {"hadoop-home", "FOLDER", kConnected, "", kNoEffect},
    {"hadoop-mapred-home", "FOLDER", kConnected, "", kNoEffect},
    {"hive-home", "FOLDER", kText, "", kNoEffect},
    {"hcatalog-home", "FOLDER", kText, "", kNoEffect},
    {"temporary-rootdir", "PATH", kConnected, "", kNoEffect},
    {"skip-dist-cache", "", kConnected, "", kNoEffect},
    {"outdir", "FOLDER", kText, "codegen.output.dir"},
    {"bindir", "FOLDER", kText, "codegen.compile.dir", kNoEffect},
    {"jar-file", "FILE", kTransfers | kMerge, "codegen.jar.file", kNoEffect},
    {"mapreduce-job-name", "NAME", kTransfers, "mapreduce.job.name", kNoEffect},
    {"fetch-size", "N", kTransfers, "import.fetch.size", kNoEffect},
    {"batch", "", kTransfers, "db.batch", kNoEffect},
    {"direct-split-size", "BYTES", kImports, "", kNoEffect},
    {"inline-lob-limit", "BYTES", kImports, "", kNoEffect},
});

struct UnsupportedFlag {
  std::string_view start;
  std::string_view fix;
};

constexpr auto kUnsupportedFlags = std::to_array<UnsupportedFlag>({
    {"accumulo-", "import into a Hive table, HBase or a folder"},
    {"password-alias", "use --password-file"},
    {"call", "export into a table with --table, then call a procedure with 'sqoop eval'"},
});

}  // namespace

std::span<const Flag> AllFlags() { return kFlags; }

const Flag* FindFlag(std::string_view name) {
  if (name == "m") name = "num-mappers";
  if (name == "e") name = "query";
  if (name == "z") name = "compress";
  const auto flag = std::ranges::find(kFlags, name, &Flag::name);
  return flag == kFlags.end() ? nullptr : &*flag;
}

void RefuseUnsupportedFlag(std::string_view name) {
  for (const auto& [start, fix] : kUnsupportedFlags) {
    if (start.ends_with('-') ? name.starts_with(start) : name == start)
      throw UsageError(
          {.cause = fmt::format("--{} is not supported", name), .fix = std::string(fix)});
  }
}

}  // namespace forage::sqoop
