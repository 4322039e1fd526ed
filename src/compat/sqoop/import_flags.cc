#include "compat/sqoop/import_flags.h"

#include <fmt/format.h>

#include "base/options.h"
#include "base/text.h"
#include "compat/sqoop/hbase_target.h"
#include "compat/sqoop/hive_target.h"
#include "compat/sqoop/log.h"
#include "compat/sqoop/text_flags.h"

namespace forage::sqoop {
namespace {

constexpr std::string_view kConditionsToken = "$CONDITIONS";

HiveType JavaType(std::string_view name) {
  static const std::map<std::string, TypeKind> kinds = {
      {"String", TypeKind::kString},      {"Integer", TypeKind::kInt},
      {"Long", TypeKind::kBigInt},        {"Float", TypeKind::kFloat},
      {"Double", TypeKind::kDouble},      {"Boolean", TypeKind::kBoolean},
      {"Date", TypeKind::kDate},          {"Timestamp", TypeKind::kTimestamp},
      {"BigDecimal", TypeKind::kDecimal}, {"BytesWritable", TypeKind::kBinary}};
  const auto kind = kinds.find(std::string(name.substr(name.rfind('.') + 1)));
  if (kind != kinds.end()) return {kind->second};
  throw UsageError({.cause = "the Java type " + Quoted(name) + " is not supported",
                    .fix = "use String, Integer, Long, Float, Double, Boolean, "
                           "java.math.BigDecimal, java.sql.Date or java.sql.Timestamp"});
}

// "a=T,b=DECIMAL(9,2)".
std::map<std::string, HiveType> MappedTypes(const Arguments& arguments, const std::string& flag,
                                            HiveType (*parse)(std::string_view)) {
  std::map<std::string, HiveType> types;
  if (!arguments.Has(flag)) return types;
  std::vector<std::string> pairs;
  for (const std::string& piece : Split(PercentDecode(arguments.Get(flag)), ',')) {
    if (piece.find('=') != std::string::npos || pairs.empty()) {
      pairs.push_back(piece);
    } else if (!Trim(piece).empty()) {
      pairs.back() += ',' + piece;
    }
  }
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos)
      throw UsageError({"--" + flag, Quoted(pair) + " names no type", "write COLUMN=TYPE"});
    try {
      types[ToLower(BareColumn(pair.substr(0, equals)))] = parse(Trim(pair.substr(equals + 1)));
    } catch (const Error& error) {
      throw UsageError(error.At("--" + flag).text());
    }
  }
  return types;
}

void CheckQueryFlags(const Arguments& arguments) {
  arguments.RefuseWith("query", {"table"});
  arguments.RefuseWith("query", {"columns"}, "choose the columns in the query");
  if (!SelectionOf(arguments).where.empty())
    arguments.RefuseWith("query", {"where"}, "move the condition into the query");
  if (!arguments.Has("hcatalog-table") && !TargetsHBase(arguments))
    arguments.RefuseWithout("query", "target-dir");
  if (arguments.Has("hive-import")) arguments.RefuseWithout("query", "hive-table");
  if (arguments.Count("num-mappers", 4) > 1 && !arguments.Has("split-by")) {
    throw UsageError(
        {.cause = "--query with several mappers needs --split-by", .fix = "add it, or -m 1"});
  }
}

void CheckIncrementalFlags(const Arguments& arguments) {
  arguments.RefuseWithout("incremental", "check-column");
  arguments.RefuseWithout("check-column", "incremental");
  const std::string mode = arguments.Get("incremental", "append");
  if (mode != "append" && mode != "lastmodified") {
    throw UsageError(
        {"--incremental", "there is no mode " + Quoted(mode), "use append or lastmodified"});
  }
  arguments.RefuseWith("incremental", {"delete-target-dir", "drop-and-create-hcatalog-table"},
                       "leave one out: only the new rows would be left");
  if (!arguments.Has("hive-import")) return;
  arguments.RefuseWith("incremental", {"hive-overwrite"},
                       "leave one out: only the new rows would be left");
  if (FollowsChanges(arguments)) {
    throw UsageError({.cause = "--incremental lastmodified is not supported with --hive-import",
                      .fix = "give the table's folder as --target-dir, with --merge-key; or use "
                             "'forage import --incremental --key'"});
  }
  if (!arguments.Has("incremental"))
    arguments.RefuseWith("hive-import", {"append"}, "leave out --append: --hive-import appends");
}

}  // namespace

void CheckImportFlags(const Arguments& arguments) {
  ServerOf(arguments);
  CheckTransferFlags(arguments);
  FolderFormatOf(arguments);
  TypingOf(arguments);
  arguments.Count("num-mappers", 0);
  arguments.Count("split-limit", 0);
  if (arguments.Has("query")) {
    CheckQueryFlags(arguments);
  } else if (arguments.tool != "import-all-tables") {
    arguments.Required("table");
  } else if (arguments.Has("hive-table") || arguments.Has("external-table-dir")) {
    throw UsageError({.cause = "one --hive-table or --external-table-dir cannot take every table",
                      .fix = "leave it out, and choose the database with --hive-database"});
  }
  arguments.RefuseWith("target-dir", {"warehouse-dir"});
  arguments.RefuseWith("append", {"delete-target-dir"});
  arguments.RefuseWith("autoreset-to-one-mapper", {"split-by"});
  arguments.RefuseWith("hive-drop-import-delims", {"hive-delims-replacement"});
  arguments.RefuseWith("validate", {"query", "where", "incremental"},
                       "leave out --validate, which counts a whole table");
  CheckIncrementalFlags(arguments);
  CheckHiveFlags(arguments);
  CheckHBaseFlags(arguments);
}

void WarnOfNoEffect(const Arguments& arguments, const std::vector<std::string>& flags,
                    std::string_view reason) {
  for (const std::string& flag : flags) {
    if (arguments.Has(flag)) LogWarning(fmt::format("--{} has no effect {}.", flag, reason));
  }
}

void WarnOfIgnoredImportFlags(const Arguments& arguments) {
  const auto warn_of = [&](const std::vector<std::string>& flags, std::string_view reason) {
    WarnOfNoEffect(arguments, flags, reason);
  };
  WarnOfIgnoredHBaseFlags(arguments);
  warn_of({"direct"}, "here: values are written as they are without it");
  if (!arguments.Has("incremental")) warn_of({"last-value"}, "without --incremental");
  if (!MergesFolder(arguments))
    warn_of({"merge-key"}, "unless --incremental lastmodified rewrites a folder");
  if (!arguments.Has("hive-import")) {
    warn_of({"hive-overwrite", "create-hive-table", "hive-table", "hive-database"},
            "without --hive-import");
  }
  if (!TargetsTable(arguments)) {
    warn_of({"hive-partition-key", "hive-partition-value", "map-column-hive"},
            "without --hive-import");
    return;
  }
  warn_of({"enclosed-by", "optionally-enclosed-by"}, "on a Hive table, which has no quotes");
  if (!arguments.Has("as-parquetfile"))
    warn_of({"compress", "compression-codec"}, "on a table, which is written in its own format");
  const SqoopDialect dialect = OutputDialect(arguments);
  for (const auto& [flag, marker] : {std::pair{"null-string", dialect.null_string},
                                     std::pair{"null-non-string", dialect.null_non_string}}) {
    if (marker != "\\N") warn_of({flag}, "on a table, which has its own marker: NULL stays NULL");
  }
}

mysql::Selection SelectionOf(const Arguments& arguments) {
  mysql::Selection selection{.columns = ColumnList(arguments.Get("columns")),
                             .where = std::string(Trim(arguments.Get("where")))};
  if (!arguments.Has("query")) return selection;
  const std::string query = arguments.Get("query");
  if (query.find(kConditionsToken) == std::string::npos) {
    throw UsageError({"--query", "it must contain '$CONDITIONS' in its WHERE clause",
                      R"(add it; between double quotes, write \$CONDITIONS)"});
  }
  selection.query = Trim(ReplaceAll(query.substr(0, query.find_last_not_of("; \t\r\n") + 1),
                                    kConditionsToken, "(1 = 1)"));
  return selection;
}

SqoopTyping TypingOf(const Arguments& arguments) {
  SqoopTyping typing{.java_types = MappedTypes(arguments, "map-column-java", JavaType),
                     .declared_types = MappedTypes(arguments, "map-column-hive", ParseHiveType)};
  if (!TargetsTable(arguments)) typing.declared_types.clear();
  if (arguments.Has("hive-import")) typing.target = SqoopTarget::kHive;
  if (arguments.Has("as-parquetfile")) typing.target = SqoopTarget::kParquet;
  if (arguments.Has("as-avrodatafile")) typing.target = SqoopTarget::kAvro;
  typing.has_avro_decimals = EqualsIgnoreCase(
      arguments.Property({"sqoop.avro.logical_types.decimal.enable"}).value_or(""), "true");
  if (arguments.Has("hcatalog-table")) typing.target = SqoopTarget::kHCatalog;
  if (arguments.Has("hive-drop-import-delims") || arguments.Has("hive-delims-replacement"))
    typing.delimiter_replacement = FromJavaLiteral(arguments.Get("hive-delims-replacement"));
  return typing;
}

Path TargetFolder(const Arguments& arguments) {
  if (arguments.Has("target-dir")) return HadoopPath(arguments, arguments.Get("target-dir"));
  const Path parent = HadoopPath(arguments, arguments.Get("warehouse-dir", "."));
  const Path folder = parent / arguments.Get("table");
  if (folder.Parent() == parent && folder != parent) return folder;
  throw Error({.cause = "the table " + Quoted(arguments.Get("table")) + " cannot name a folder",
               .fix = "import it with --target-dir"});
}

std::string BareColumn(const std::string& text) {
  const std::string_view name = Trim(text);
  const std::size_t last_start =
      name.ends_with('`') ? name.rfind('`', name.size() - 2) : name.rfind('.') + 1;
  return WithoutBackticks(last_start < name.size() ? name.substr(last_start) : name);
}

bool FollowsChanges(const Arguments& arguments) {
  return arguments.Get("incremental") == "lastmodified";
}

bool Appends(const Arguments& arguments) {
  return arguments.Has("append") || arguments.Get("incremental") == "append";
}

bool MergesFolder(const Arguments& arguments) {
  return arguments.Has("merge-key") && FollowsChanges(arguments) && !Appends(arguments) &&
         !TargetsTable(arguments) && !TargetsHBase(arguments);
}

}  // namespace forage::sqoop
