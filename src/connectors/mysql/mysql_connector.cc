#include "connectors/mysql/mysql_connector.h"

#include <charconv>

#include "base/text.h"
#include "base/text_file.h"
#include "connectors/mysql/connection.h"
#include "connectors/mysql/credentials.h"
#include "connectors/mysql/innodb/physical_input.h"
#include "connectors/mysql/mysql_input.h"
#include "connectors/mysql/query/mysql_server.h"
#include "connectors/mysql/write/mysql_output.h"

namespace forage::mysql {
namespace {

constexpr const char* kConnectionTitle = "MYSQL CONNECTION";
constexpr const char* kReadTitle = "FROM MYSQL";
constexpr const char* kPhysicalTitle = "FROM INNODB'S FILES (a MySQL URL, or a copy's TABLE.ibd)";

const OptionGroup& ConnectionOptions() {
  static const OptionGroup kGroup = {
      kConnectionTitle,
      {OptionSpec::File("password-file", "Read the password from a file"),
       OptionSpec::File("socket", "Connect through a Unix socket").MayBeBlank(),
       OptionSpec::Text(
           "ssl-mode", "MODE",
           "DISABLED, PREFERRED (the default), REQUIRED, VERIFY_CA or VERIFY_IDENTITY"),
       OptionSpec::File("ssl-ca", "The certificate of the server's authority").MayBeBlank(),
       OptionSpec::File("ssl-cert", "The client's certificate").MayBeBlank(),
       OptionSpec::File("ssl-key", "The client's key").MayBeBlank(),
       OptionSpec::Integer("read-timeout", "SECONDS", 1, 604800,
                           "Give up on a server this long silent (600)")}};
  return kGroup;
}

const OptionGroup& ZoneOption() {
  static const OptionGroup kGroup = {
      kConnectionTitle,
      {OptionSpec::Text("time-zone", "ZONE",
                        "TIMESTAMP values are in this zone, not the server's")}};
  return kGroup;
}

const OptionGroup& SelectOptions() {
  static const OptionGroup kGroup = {
      kReadTitle,
      {OptionSpec::Sql("query", "SQL", QuoteText, "Read this SELECT's rows"),
       OptionSpec::Sql("where", "SQL", QuoteText, "Only the rows that match").Excludes({"query"})}};
  return kGroup;
}

const OptionGroup& ScanOptions() {
  static const OptionGroup kGroup = {
      kReadTitle,
      {OptionSpec::Text("max-rate", "RATE", "At most this many rows a second, or bytes as in 20MB"),
       OptionSpec::Integer("jobs", "N", 1, kJobsMax,
                           "Read on this many connections (1; for shards, 4)"),
       OptionSpec::Text("shard-column", "NAME",
                        "Add a column with each row's DATABASE.TABLE, for a URL such as "
                        ".../shop_*/order_*")
           .Excludes({"query"})}};
  return kGroup;
}

const OptionGroup& PhysicalOptions() {
  static const OptionGroup kGroup = {
      kPhysicalTitle,
      {OptionSpec::Switch(
           "physical",
           "Read the table's files on the server's machine; its writers wait meanwhile"),
       OptionSpec::Text("data-dir", "FOLDER",
                        "The server's data folder, where it has another path from here")
           .Needs("physical")}};
  return kGroup;
}

const OptionGroup& IbdFileOptions() {
  static const OptionGroup kGroup = {
      kPhysicalTitle,
      {OptionSpec::Switch("assume-consistent",
                          "Take an .ibd file with no .cfg: it is from a prepared backup or a "
                          "stopped server")}};
  return kGroup;
}

const OptionGroup& WriteOptions() {
  static const OptionGroup kGroup = {
      "TO MYSQL",
      {OptionSpec::Sql("replace-where", "SQL", QuoteText,
                       "Replace the target's rows that match this MySQL condition"),
       OptionSpec::Switch("no-xa",
                          "Commit an append that must not be repeated without XA, which stops a "
                          "replica that filters the table")}};
  return kGroup;
}

RateLimit ParseRate(const std::string& text) {
  static const std::map<std::string, RateLimit> units = {
      {"", {1}},           {"k", {1e3}},        {"m", {1e6}},       {"b", {1, true}},
      {"kb", {1e3, true}}, {"mb", {1e6, true}}, {"gb", {1e9, true}}};
  double number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  const auto unit = units.find(ReplaceAll(ToLower(Trim(end)), "/s", ""));
  if (unit == units.end() || !(number * unit->second.per_second >= 1)) {
    throw UsageError(
        {.cause = "--max-rate " + Quoted(text) + " is not a rate of at least 1 a second",
         .fix = "give rows, as in 50000, or bytes, as in 20MB"});
  }
  return {number * unit->second.per_second, unit->second.counts_bytes};
}

Address AddressOf(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  ClientOptions flags;
  for (const char* name : {"socket", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key"}) {
    if (options.Has(name)) flags[name] = options.Text(name);
  }
  if (options.Has("password-file"))
    flags["password"] = ReadPasswordFile(options.Text("password-file"));
  Address address = ParseAddress(endpoint.address, flags, UserDefaults());
  if (const auto seconds = options.Integer("read-timeout"))
    address.read_timeout = std::chrono::seconds(*seconds);
  return address;
}

innodb::PhysicalRequest PhysicalRequestOf(const Options& options) {
  innodb::PhysicalRequest request;
  request.columns = options.Names("columns");
  request.time_zone = options.Text("time-zone");
  return request;
}

std::unique_ptr<Input> OpenIbdFile(const Endpoint& endpoint) {
  innodb::PhysicalRequest request = PhysicalRequestOf(endpoint.options);
  request.location = MachinePathOf(endpoint.address);
  request.assumes_consistent = endpoint.options.Has("assume-consistent");
  if (endpoint.options.Has("data-dir")) throw DoesNotApply("--data-dir", "an .ibd file");
  return innodb::NewPhysicalInput(std::move(request));
}

std::unique_ptr<Input> OpenServersFiles(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  options.Refuse({"jobs"}, "--physical", "leave it out: pages are read on several threads anyway");
  for (const OptionGroup* group : {&SelectOptions(), &ScanOptions(), &IncrementOptions()})
    options.RefuseGroup(*group, "--physical",
                        "leave it out, or use the plain import from the server");
  innodb::PhysicalRequest request = PhysicalRequestOf(options);
  request.server = AddressOf(endpoint);
  if (request.server->HasWildcards() || request.server->table.empty()) {
    throw UsageError({.cause = "--physical reads one table, not shards or a whole database",
                      .fix = "end the URL with /DATABASE/TABLE, or leave --physical out"});
  }
  request.location = options.Text("data-dir");
  return innodb::NewPhysicalInput(std::move(request));
}

std::unique_ptr<Input> OpenMysqlInput(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  if (options.Has("physical")) return OpenServersFiles(endpoint);
  ReadRequest request;
  request.address = AddressOf(endpoint);
  request.selection.query = options.Text("query");
  request.selection.columns = options.Names("columns");
  request.selection.where = options.Text("where");
  request.time_zone = options.Text("time-zone");
  request.jobs = static_cast<int>(options.Integer("jobs").value_or(0));
  request.shard_column = options.Text("shard-column");
  if (options.Has("max-rate")) request.rate_limit = ParseRate(options.Text("max-rate"));
  if (options.Has("query") && request.address.HasWildcards()) {
    throw UsageError({.cause = "--query cannot be run on shards",
                      .fix = "use --where and --columns, or write the URL with no *"});
  }
  if (!options.Has("query") && request.address.database.empty()) {
    throw UsageError({.place = "the MySQL URL",
                      .cause = "it names no table or database",
                      .fix = "end it with /DATABASE/TABLE or /DATABASE, or give --query"});
  }
  return NewInput(std::move(request), IncrementOf(options));
}

std::unique_ptr<Output> OpenMysqlOutput(const Endpoint& endpoint) {
  const Options& options = endpoint.options;
  WriteRequest request;
  request.address = AddressOf(endpoint);
  request.replace_where = options.Text("replace-where");
  request.key = options.Names("key");
  request.time_zone = options.Text("time-zone");
  request.allows_xa = !options.Has("no-xa");
  if (request.address.database.empty())
    throw UsageError({"the MySQL URL", "it names no table", "end it with /DATABASE/TABLE"});
  if (request.address.HasWildcards()) {
    throw UsageError({"the MySQL URL", "an export goes to one table, but * stands for many",
                      "name the table, and write %2A for a * in its name"});
  }
  return NewOutput(std::move(request), options.Text("mode"));
}

std::unique_ptr<QueryServer> OpenQueryServer(const Endpoint& endpoint) {
  return NewQueryServer(AddressOf(endpoint));
}

}  // namespace

const Connector& MysqlConnector() {
  static const Connector kConnector = {
      "MySQL",
      {"mysql", "mariadb"},
      "",
      {"mysql://USER@HOST:PORT/DATABASE/TABLE",
       {&ColumnsOption(), &SelectOptions(), &ScanOptions(), &ConnectionOptions(), &ZoneOption(),
        &IncrementOptions(), &PhysicalOptions()},
       OpenMysqlInput},
      {"mysql://USER@HOST:PORT/DATABASE/TABLE",
       {&ModeOption(), &KeyOption(), &WriteOptions(), &ConnectionOptions(), &ZoneOption()},
       OpenMysqlOutput},
      {"mysql://USER@HOST:PORT/DATABASE", {&ConnectionOptions()}, OpenQueryServer},
      nullptr,
      {},
      {&ScanOptions(), &ConnectionOptions(), &ZoneOption()}};
  return kConnector;
}

const Connector& IbdFileConnector() {
  static const Connector kConnector = {
      "an .ibd file",
      {"", "file"},
      ".ibd",
      {"TABLE.ibd",
       {&ColumnsOption(), &ZoneOption(), &PhysicalOptions(), &IbdFileOptions()},
       OpenIbdFile},
      {}};
  return kConnector;
}

}  // namespace forage::mysql
