#include "session/hive_settings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/secret_mask.h"
#include "base/text.h"
#include "catalog/rest/rest_catalog.h"
#include "catalog/table.h"
#include "formats/containers/container_tables.h"
#include "storage/remote/s3/store_properties.h"
#include "warehouse/native/native_store.h"

namespace forage {
namespace {

constexpr auto kKnownSettings = std::to_array<KnownSetting>({
    {"hive.cli.errors.ignore", "false|true"},
    {"hive.cli.print.header", "false|true"},
    {"hive.decode.partition.name", "false|true"},
    {"hive.default.fileformat", "TextFile|SequenceFile|RCfile|ORC|Parquet|Avro"},
    {"hive.default.fileformat.managed", "none|TextFile|SequenceFile|RCfile|ORC|Parquet|Avro"},
    {"hive.default.rcfile.serde",
     "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe|"
     "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe"},
    {"hive.error.on.empty.partition", "false|true"},
    {"hive.exec.compress.output", "false|true"},
    {"hive.exec.drop.ignorenonexistent", "true|false"},
    {"hive.exec.dynamic.partition", "true|false"},
    {"hive.merge.cardinality.check", "true|false"},
    {"hive.metastore.disallow.incompatible.col.type.changes", "true|false"},
    {"hive.resultset.use.unique.column.names", "true|false"},
    {"hive.test.mode", "false|true"},
    {"hive.variable.substitute", "true|false"},
    {"io.seqfile.compression.type", "BLOCK|RECORD|NONE"},
    {"mapred.output.compression.type", "BLOCK|RECORD|NONE"},
    {kCompressionTypeSetting, "BLOCK|RECORD|NONE"},

    {"fs.default.name", "", "set FORAGE_FILESYSTEM instead"},
    {"fs.defaultFS", "", "set FORAGE_FILESYSTEM instead"},
    {"hive.autogen.columnalias.prefix.includefuncname", "false", "name the columns with AS"},
    {"hive.autogen.columnalias.prefix.label", "_c", "name the columns with AS"},
    {"hive.cli.print.escape.crlf", "false", "use --output json, or beeline's --escapeCRLF"},
    {"hive.compat", "0.12|0.13|latest"},
    {"hive.create.as.acid", "false"},
    {"hive.create.as.external.legacy", "false", "write CREATE EXTERNAL TABLE"},
    {"hive.create.as.insert.only", "false"},
    {"hive.datetime.formatter", "SIMPLE"},
    {"hive.ddl.output.format", "text", "use --output json"},
    {"hive.default.nulls.last", "false", "write NULLS LAST after each sort key"},
    {"hive.default.serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
    {"hive.default.storage.handler.class", "", "write STORED BY"},
    {"hive.display.partition.cols.separately", "true"},
    {"hive.exec.default.partition.name", kDefaultPartitionValue},
    {"hive.external.table.purge.default", "false", "create a managed table"},
    {"hive.fetch.output.serde", "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe", "use --output"},
    {"hive.insert.into.external.tables", "true"},
    {"hive.lazysimple.extended_boolean_literal", "false"},
    {"hive.local.time.zone", "LOCAL", "set FORAGE_TIMEZONE instead"},
    {"hive.masking.algo", ""},
    {"hive.metastore.uris", "", "set FORAGE_CATALOG instead"},
    {"hive.orderby.position.alias", "true"},
    {"hive.output.file.extension", "", "rename the files with dfs -mv, or use forage export"},
    {"hive.parquet.date.proleptic.gregorian.default", "false"},
    {"hive.parquet.infer.binary.as", "binary"},
    {"hive.parquet.timestamp.skip.conversion", "true"},
    {"hive.support.quoted.identifiers", "column|none"},
    {"hive.test.currenttimestamp", ""},
    {"hive.typecheck.on.insert", "true", "put the partition values in quotes"},
    {"mapred.input.pathFilter.class", "", "test INPUT__FILE__NAME in WHERE"},
    {"mapreduce.input.pathFilter.class", "", "test INPUT__FILE__NAME in WHERE"},
    {"orc.force.positional.evolution", "false|true"},
    {"orc.proleptic.gregorian.default", "false"},
    {"parquet.column.index.access", "false|true"},
    {"textinputformat.record.delimiter", "\\n"},
});

constexpr std::string_view kWarehouseSetting = "hive.metastore.warehouse.dir";

std::vector<KnownSetting> AllKnownSettings() {
  std::vector<KnownSetting> all(kKnownSettings.begin(), kKnownSettings.end());
  for (const TableStore* store : TableStores()) {
    std::ranges::copy(store->KnownSettings(), std::back_inserter(all));
  }
  return all;
}

bool IsTrueOrFalse(std::string_view text) {
  return EqualsIgnoreCase(text, "true") || EqualsIgnoreCase(text, "false");
}

// The value that takes effect.
std::string CheckedHiveSetting(std::string_view name, const std::string& value) {
  const std::vector<KnownSetting> all = AllKnownSettings();
  const auto known = std::ranges::find(all, name, &KnownSetting::name);
  if (known == all.end() || value == known->values) return value;
  const std::vector<std::string> values = Split(known->values, '|');
  for (const std::string& allowed : values) {
    if (EqualsIgnoreCase(allowed, value)) return value;
  }
  // Hive takes a misspelt boolean for the default, so scripts have them.
  if (!values.empty() && IsTrueOrFalse(values.front()) && !IsTrueOrFalse(value))
    return values.front();
  throw Error({.cause = fmt::format("{}={} is not supported", name, Printable(value)),
               .fix = values.size() > 1 ? "use " + Join(values, " or ") : std::string(known->fix)});
}

bool ConsumePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

HiveSettings::HiveSettings(const Settings& settings) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) {
      variables_.env.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  std::error_code ignored;
  variables_.system = {{"file.separator", "/"},
                       {"java.io.tmpdir", "/tmp"},
                       {"user.dir", std::filesystem::current_path(ignored).string()},
                       {"user.home", FindProperty(variables_.env, "HOME").value_or("")},
                       {"user.name", CurrentUserName()}};
  for (const KnownSetting& known : AllKnownSettings()) {
    variables_.hiveconf.emplace(known.name, known.values.substr(0, known.values.find('|')));
  }
  variables_.hiveconf.emplace("hive.exec.dynamic.partition.mode", "nonstrict");
  variables_.hiveconf.emplace(kWarehouseSetting, settings.warehouse);
  variables_.hiveconf["hive.metastore.uris"] = UsesRestCatalog(settings) ? "" : settings.catalog;
  KeepAsStart();
}

void HiveSettings::Set(std::string_view name, std::string_view value) {
  hiveql::Substitution filled = {{std::string(value)}};
  if (IsTrue("hive.variable.substitute")) filled = Substitute(filled.source, variables_);
  std::string text = filled.source.text;
  if (name.starts_with("env:")) throw Error({.cause = "env: variables cannot be set"});
  Properties* space = &variables_.hiveconf;
  if (ConsumePrefix(name, "hivevar:")) {
    space = &variables_.hivevar;
  } else if (ConsumePrefix(name, "system:")) {
    space = &variables_.system;
  } else {
    if (!ConsumePrefix(name, "hiveconf:")) ConsumePrefix(name, "metaconf:");
    if (!is_for_server_ && text != FindProperty(start_, name))
      text = CheckedHiveSetting(name, text);
    if (!is_for_server_) remote::CheckScriptKeepsStoreGuards(name, text);
    if (!is_for_server_ && name == kWarehouseSetting &&
        Path::Parse(text) != Path::Parse(Get(name))) {
      throw Error({.cause = fmt::format("{} cannot be changed by a script", name),
                   .fix = "set FORAGE_WAREHOUSE instead"});
    }
  }
  if (name.empty()) throw Error({.cause = "a variable has no name", .fix = "write name=value"});
  (*space)[std::string(name)] = text;
  const char* prefix = space == &variables_.hivevar  ? "hivevar:"
                       : space == &variables_.system ? "system:"
                                                     : "hiveconf:";
  variables_.derived_secrets.erase(prefix + std::string(name));
  if (!filled.secrets.empty()) variables_.derived_secrets.insert(prefix + std::string(name));
  if (name == "mapred.output.compression.codec") (*space)[std::string(kOutputCodecSetting)] = text;
  if (name == "mapred.output.compression.type" || name == "io.seqfile.compression.type")
    (*space)[kCompressionTypeSetting] = text;
}

void HiveSettings::Reset(std::string_view name) {
  if (const auto value = FindProperty(start_, name)) {
    variables_.hiveconf[std::string(name)] = *value;
  } else {
    variables_.hiveconf.erase(std::string(name));
  }
}

std::optional<std::string> HiveSettings::Find(std::string_view name) const {
  const std::optional<std::string> variable = variables_.Find(name);
  return variable ? variable : FindProperty(variables_.hiveconf, name);
}

std::string HiveSettings::Shown(std::string_view name) const {
  const std::string full_name = (variables_.Find(name) ? "" : "hiveconf:") + std::string(name);
  const std::string value = Find(name).value_or("");
  const bool is_secret = variables_.IsSecret(full_name) && !value.empty() && !IsTrueOrFalse(value);
  return is_secret ? std::string(kStars) : SecretMask().HideCredentials(value);
}

std::string HiveSettings::Get(std::string_view name) const {
  return FindProperty(variables_.hiveconf, name).value_or("");
}

bool HiveSettings::IsTrue(std::string_view name) const {
  return EqualsIgnoreCase(Get(name), "true");
}

}  // namespace forage
