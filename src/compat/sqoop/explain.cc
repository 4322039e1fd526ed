#include <fmt/format.h>

#include <algorithm>

#include "base/options.h"
#include "base/shell_words.h"
#include "base/text.h"
#include "compat/sqoop/export_target.h"
#include "compat/sqoop/folder/folder_files.h"
#include "compat/sqoop/hbase_target.h"
#include "compat/sqoop/hive_target.h"
#include "compat/sqoop/import_flags.h"
#include "compat/sqoop/import_source.h"
#include "compat/sqoop/text_flags.h"
#include "compat/sqoop/tools.h"
#include "connectors/http/url.h"
#include "formats/format_table.h"

namespace forage::sqoop {
namespace {

// One command of forage's, after a comment for each way in which it differs.
class NativeCommand {
 public:
  explicit NativeCommand(const std::vector<std::string>& words) { Add(words); }

  void Add(const std::vector<std::string>& words) {
    for (const std::string& word : words) line_ += ' ' + ShellQuoted(word);
  }
  // Nothing if the value is empty.
  void Option(const std::string& flag, const std::string& value) {
    if (!value.empty()) Add({flag, value});
  }
  void Comment(const std::string& text) { comments_ += "# " + Printable(text) + '\n'; }

  std::string Text() const { return comments_ + "forage" + line_ + '\n'; }

 private:
  std::string comments_;
  std::string line_;
};

std::string NativeUrl(const mysql::Address& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return fmt::format("mysql://{}{}{}:{}/{}{}{}", http::PercentEncode(address.user),
                     address.user.empty() ? "" : "@",
                     is_ipv6 ? '[' + address.host + ']' : address.host, address.port,
                     http::PercentEncode(address.database), address.table.empty() ? "" : "/",
                     http::PercentEncode(address.table));
}

// forage's own flags name files of this machine.
std::string MachineFile(FileSystem& files, const Path& path, const std::string& copy,
                        NativeCommand& command) {
  if (files.IsOnMachine(path)) return files.MachinePath(path);
  command.Comment(
      fmt::format("First fetch {} as {} with 'forage fs -get'.", path.ToString(), copy));
  return copy;
}

void AddConnection(Context& context, const Arguments& arguments, NativeCommand& command) {
  const mysql::JdbcUrl url = ServerOf(arguments);
  const mysql::Address& address = url.address;
  if (address.tls_mode != mysql::TlsMode::kPreferred) {
    constexpr std::array kModes = {"DISABLED", "", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"};
    command.Option("--ssl-mode", kModes.at(static_cast<std::size_t>(address.tls_mode)));
    command.Option("--ssl-ca", address.tls_ca_file);
  }
  if (arguments.Has("password-file")) {
    const Path file = HadoopPath(arguments, arguments.Get("password-file"));
    command.Option("--password-file",
                   MachineFile(context.warehouse().files(), file, "./password", command));
  } else if (arguments.Has("password") || arguments.Has("P") || address.password ||
             context.lacks_password) {
    command.Comment("Give the password in MYSQL_PWD, ~/.my.cnf or --password-file.");
  }
  if (!address.session_variables.empty())
    command.Comment("Differs: it does not set the URL's session variables.");
  if (url.zero_dates != mysql::ZeroDatePolicy::kNull && arguments.tool != "export")
    command.Comment("Differs: zero dates become NULL.");
}

// A table's name made of the last name in the path.
std::string TableNameFor(const Path& path) {
  std::string name = ToLower(path.Name());
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; }, '_');
  return name.empty() || name[0] == '_' ? 't' + name : name;
}

std::string TableBeforeHBase(const Arguments& arguments) {
  return TableNameFor(Path() / (arguments.Get("hbase-table") + "_for_hbase"));
}

NativeCommand ImportIntoHive(Context& context, const Arguments& arguments, const std::string& url) {
  const auto [request, kept] = HiveTargetOf(context.warehouse(), arguments);
  NativeCommand command({"import", url, request.target.ToString()});
  const ImportShape& shape = request.shape;
  for (const PartitionSpec& spec : shape.partition_by)
    command.Option("--partition-by", spec.expression.empty() ? spec.Field().ToString()
                                                             : spec.name + '=' + spec.expression);
  if (shape.is_iceberg) {
    command.Option("--format", "iceberg");
  } else if (shape.storage && request.mode != ImportMode::kRecreate &&
             SpecOf(shape.storage->Kind()).is_import_choice) {
    command.Option("--format", std::string(FormatName(shape.storage->Kind())));
  }
  command.Option("--replace-where", request.replace_where);
  if (request.mode != ImportMode::kNew && request.replace_where.empty())
    command.Option("--mode", request.mode == ImportMode::kAppend ? "append" : "overwrite");
  if (request.force && request.mode != ImportMode::kNew) command.Add({"--force"});
  if (kept) {
    command.Comment(
        "Differs: columns match by name, not by position; and in a STRING column a time "
        "has no final .0, and a TINYINT(1) is a number.");
  } else {
    command.Comment(
        "Differs: a new table has MySQL's types, such as TIMESTAMP for Sqoop's STRING, "
        "and TINYINT for its BOOLEAN.");
  }
  if (!kept && (HasOutputDelimiters(arguments) || shape.external_location ||
                arguments.Has("hcatalog-storage-stanza"))) {
    command.Comment("For other delimiters, properties or another folder, create the table first.");
  }
  if (request.mode == ImportMode::kRecreate)
    command.Comment("Differs: a table that exists keeps its definition.");
  return command;
}

NativeCommand ImportInPlaceOfFolder(Context& context, const Arguments& arguments,
                                    const std::string& url) {
  const Path folder = TargetFolder(arguments);
  std::optional<Table> table = FindTableHolding(context.warehouse(), folder);
  if (table && (table->location != folder || !table->partition_columns.empty())) table.reset();
  NativeCommand command({"import", url, table ? table->name.ToString() : TableNameFor(folder)});
  if (!table && !arguments.Has("as-sequencefile"))
    command.Option("--format", std::string(FormatName(FolderFormatOf(arguments).kind)));
  if (Appends(arguments)) {
    command.Option("--mode", "append");
  } else if (arguments.Has("delete-target-dir")) {
    command.Add({"--mode", "overwrite", "--force"});
  } else if (FollowsChanges(arguments) && arguments.Has("merge-key")) {
    command.Option("--key", BareColumn(arguments.Get("merge-key")));
  }
  command.Comment(
      fmt::format("Differs: it writes a table, with Hive's bytes and file names, in "
                  "place of Sqoop's files in {}.",
                  folder.ToString()));
  return command;
}

// forage loads HBase from a table, so the rows first go into one.
NativeCommand ImportForHBase(const Arguments& arguments, const std::string& url) {
  NativeCommand command(
      {"import", url, TableBeforeHBase(arguments), "--mode", "overwrite", "--force"});
  command.Comment("Differs: the rows pass through the table " + TableBeforeHBase(arguments) +
                  ", which this replaces.");
  return command;
}

NativeCommand ExportToHBase(const Arguments& arguments) {
  const bool names_cluster = arguments.properties.contains("hbase.zookeeper.quorum");
  NativeCommand command(
      {"export", TableBeforeHBase(arguments),
       fmt::format("{}/{}", names_cluster ? Split(HBaseServerOf(arguments), '?')[0] : "hbase://",
                   arguments.Get("hbase-table"))});
  std::vector<std::string> key = GivenRowKey(arguments);
  if (key.empty()) {
    key = {"KEY_COLUMN"};
    command.Comment("Write the first column of the primary key in place of KEY_COLUMN.");
  }
  // A key that is an expression leaves its columns among the cells.
  if (key.size() > 1 || StoresKeyColumns(arguments)) {
    if (!StoresKeyColumns(arguments)) command.Comment("Differs: the key's columns are cells too.");
    std::ranges::transform(key, key.begin(), QuoteName);
    key = {fmt::format("concat({})", Join(key, ", '_', "))};
  }
  command.Add({"--key", key[0], "--family", arguments.Get("column-family")});
  command.Add({NullsDelete(arguments) ? "--delete-nulls" : "--keep-old-cells"});
  command.Comment(
      "Differs: cells are named in lower case, a time has no final .0, a TINYINT(1) is a number, "
      "and bytes stay bytes. A missing table is created, and a missing family is not.");
  return command;
}

void AddSelection(const Context& context, const Arguments& arguments, NativeCommand& command) {
  mysql::Selection selection = SelectionOf(arguments);
  const std::string column = BareColumn(arguments.Get("check-column"));
  const std::string last = arguments.Get("last-value");
  if (arguments.Has("incremental")) {
    if (last.find_first_not_of("0-:. ") != std::string::npos ||
        (!last.empty() && !FollowsChanges(arguments))) {
      Narrow(selection,
             fmt::format("{} {} {}", QuoteName(column), FollowsChanges(arguments) ? ">=" : ">",
                         ParseInteger(last) ? last : '\'' + ReplaceAll(last, "'", "''") + '\''));
    }
    if (context.job.empty() || TargetsHBase(arguments)) {
      command.Comment(
          "Differs: it has no upper bound, and prints no last value. With --incremental " + column +
          " it remembers one itself.");
    } else {
      command.Option("--incremental", column);
      if (!MergesFolder(arguments)) command.Add({"--keep-versions"});
      command.Comment("Differs: the bookmark is the table's, not the job's.");
    }
  }
  command.Option("--query", selection.query);
  command.Option("--columns", Join(selection.columns, ","));
  command.Option("--where", selection.where);
}

// The partitions whose folders the path names, as a HiveQL condition.
std::string PartitionsInPath(const Table& table, const Path& path, NativeCommand& command) {
  StaticPartition partition;
  bool is_narrower = false;
  for (Path at = path; table.location.Contains(at) && at != table.location; at = at.Parent()) {
    const std::string name = at.Name();
    const std::size_t equals = name.find('=');
    if (equals != std::string::npos && name.find_first_of("*?[{") == std::string::npos) {
      partition.emplace(partition.begin(), name.substr(0, equals),
                        PercentDecode(name.substr(equals + 1)));
    } else {
      is_narrower |= name != "*";
    }
  }
  if (is_narrower)
    command.Comment("Differs: it reads every file, not only " + path.ToString() + '.');
  return ConditionOf(partition);
}

NativeCommand ExportOfTableFolder(const Table& table, const Path& path, const Arguments& arguments,
                                  const std::string& url) {
  NativeCommand command({"export", table.name.ToString(), url});
  const std::string where = PartitionsInPath(table, path, command);
  std::vector<std::string> names = ColumnNames(table.columns);
  const std::vector<std::string> targets = ColumnList(arguments.Get("columns"));
  if (targets.empty() ? path == table.location : targets.size() > names.size())
    std::ranges::copy(ColumnNames(table.partition_columns), std::back_inserter(names));
  if (targets.size() == names.size()) {
    for (std::size_t i = 0; i < names.size(); ++i)
      names[i] = QuoteName(names[i]) + " AS " + QuoteName(targets[i]);
    command.Option("--query", fmt::format("SELECT {} FROM `{}`.`{}`{}{}", Join(names, ", "),
                                          table.name.database, table.name.table,
                                          where.empty() ? "" : " WHERE ", where));
    return command;
  }
  if (!table.partition_columns.empty()) command.Option("--columns", Join(names, ","));
  command.Option("--where", where);
  command.Comment("Differs: columns match by name, not by position. Rename them in --query.");
  return command;
}

NativeCommand LoadOfFolder(Context& context, const Path& path, const Arguments& arguments) {
  const SqoopDialect dialect = InputDialect(arguments);
  FileSystem& files = context.warehouse().files();
  const std::optional<FileInfo> found = files.Stat(path);
  const Path pattern = found && found->is_folder ? path / "*" : path;
  NativeCommand command({"import"});
  command.Add({MachineFile(files, pattern, "./files/*", command), TableNameFor(path),
               "--source-format", "csv", "--no-header", "--delimiter", dialect.field, "--null",
               dialect.null_string, "--columns", arguments.Get("columns", "NAME,THE,COLUMNS")});
  if (dialect.quote.empty()) command.Add({"--no-quotes"});
  command.Comment(
      "Differs: 'forage export' reads tables, so the files are first loaded into one, "
      "as CSV with inferred types.");
  return command;
}

}  // namespace

std::string ExplainImport(Context& context, const Arguments& arguments) {
  const std::string url = NativeUrl(ServerOf(arguments).address);
  NativeCommand command = TargetsHBase(arguments) ? ImportForHBase(arguments, url)
                          : TargetsTable(arguments)
                              ? ImportIntoHive(context, arguments, url)
                              : ImportInPlaceOfFolder(context, arguments, url);
  AddSelection(context, arguments, command);
  const SqoopTyping typing = TypingOf(arguments);
  if (typing.delimiter_replacement && !TargetsHBase(arguments))
    command.Comment("Differs: line breaks and \\001 stay in the values.");
  if (!typing.java_types.empty() || !typing.declared_types.empty())
    command.Comment("Differs: it maps no column's type. Use CAST() in --query.");
  AddConnection(context, arguments, command);
  return command.Text() + (TargetsHBase(arguments) ? ExportToHBase(arguments).Text() : "");
}

std::string ExplainImportAllTables(Context& context, const Arguments& arguments) {
  std::string script;
  for (const Arguments& import : ImportsOfAllTables(SignIn(context, arguments), arguments))
    script += ExplainImport(context, import);
  return script;
}

std::string ExplainExport(Context& context, const Arguments& arguments) {
  const std::string url = NativeUrl(ServerOf(arguments).address);
  std::string before;
  std::optional<NativeCommand> command;
  if (arguments.Has("hcatalog-table")) {
    command = NativeCommand({"export", HiveTableOf(arguments).ToString(), url});
    command->Option("--columns", arguments.Get("columns"));
    command->Option("--where", ConditionOf(StaticPartitionOf(arguments)));
    if (!arguments.Has("columns"))
      command->Comment("Differs: if MySQL lacks one of the table's columns, it needs --columns.");
  } else {
    const Path path = HadoopPath(arguments, arguments.Get("export-dir"));
    const std::optional<Table> table = FindTableHolding(context.warehouse(), path);
    if (!table) before = LoadOfFolder(context, path, arguments).Text();
    command = table ? ExportOfTableFolder(*table, path, arguments, url)
                    : NativeCommand({"export", TableNameFor(path), url});
  }
  const mysql::WriteRequest write = WriteRequestOf(arguments);
  if (!write.key.empty()) {
    command->Add({"--mode", "upsert", "--key", Join(write.key, ",")});
    command->Comment("Differs: a key that the source repeats is refused.");
  }
  if (write.mode == mysql::WriteMode::kUpdate)
    command->Comment("Differs: a row whose key MySQL lacks is added, not skipped.");
  if (write.force) command->Add({"--force"});
  AddConnection(context, arguments, *command);
  return before + command->Text();
}

}  // namespace forage::sqoop
