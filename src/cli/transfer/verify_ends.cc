#include "cli/transfer/verify_ends.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "cli/transfer/outside_ends.h"
#include "connectors/registry/registry.h"
#include "formats/records/record_format.h"
#include "transfer/table/table_argument.h"
#include "transfer/verify/stored_input.h"

namespace forage {
namespace {

constexpr std::string_view kStoredNoun = "a table of the warehouse";

std::optional<TableName> AsTableName(const std::string& text) {
  try {
    return TableName::Parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A name such as a.csv may be a file's, or that of the table csv in the database a.
bool IsOutside(const std::string& text, Catalog* catalog) {
  if (!SchemeOf(text).empty()) return true;
  const std::optional<TableName> name = AsTableName(text);
  std::error_code counts_as_missing;
  const bool is_file = std::filesystem::exists(text, counts_as_missing);
  if (!name)
    return is_file || text == "-" || text.find_first_of("/*?[{") != std::string::npos ||
           RecordFormatOfFile(text);
  if (text.find('.') == std::string::npos) return false;
  if (!is_file && !RecordFormatOfFile(text)) return false;
  if (catalog == nullptr) return is_file;
  const bool is_table = catalog->FindTable(*name).has_value();
  if (!is_table || !is_file) return !is_table;
  throw UsageError({Printable(text), "both a file and a table have this name",
                    fmt::format("write ./{} for the file, or '`{}`.`{}`' for the table",
                                Printable(text), name->database, name->table)});
}

// Two bare names are tables, unless only databases have them or the command picks tables.
bool AreStoredDatabases(const VerifyArguments& arguments, Catalog* catalog) {
  const auto both = [&](const auto& holds) {
    return holds(arguments.first) && holds(arguments.second);
  };
  if (!both([](const std::string& text) { return text.find('.') == std::string::npos; }))
    return false;
  const bool picks_tables = arguments.own.Has("tables") || arguments.own.Has("exclude-tables");
  if (catalog == nullptr) return picks_tables;
  return both([&](const auto& text) {
           return catalog->FindDatabase(DatabaseArgument(text)).has_value();
         }) &&
         (picks_tables || !both([&](const auto& text) {
            return catalog->FindTable(TableArgument(text)).has_value();
          }));
}

TableName StoredName(const std::string& text, bool is_database) {
  return is_database ? TableName{DatabaseArgument(text), ""} : TableArgument(text);
}

std::unique_ptr<Input> OpenStoredSource(const TableName& name, const DeclaredFlags& flags) {
  const Options options = flags.TakeAll();
  for (const OptionSpec& spec : flags.Specs()) {
    if (spec.name != "where" && spec.name != "columns") options.Refuse({spec.name}, kStoredNoun);
  }
  return NewStoredInput({name, options.Names("columns"), options.Text("where"), "--where"});
}

std::unique_ptr<Input> OpenOutsideSide(const std::string& address, const DeclaredFlags& flags) {
  std::unique_ptr<Input> input = OpenOutsideInput(address, flags);
  if (!input->facts().IsStream()) return input;
  throw UsageError({input->facts().name, "a stream has no end, so it cannot be compared",
                    "import it into a table, and compare that"});
}

}  // namespace

VerifyEnds::VerifyEnds(const VerifyArguments& arguments, Catalog* catalog) {
  std::string first = arguments.first;
  std::string second = arguments.second;
  const bool is_first_outside = IsOutside(first, catalog);
  const bool is_second_outside = IsOutside(second, catalog);
  // After an export, the order of its arguments comes naturally.
  if (!is_first_outside && is_second_outside) std::swap(first, second);
  if (first == "-" && second == "-")
    throw UsageError({.cause = "standard input can be only one of the sides"});

  source = is_first_outside || is_second_outside
               ? OpenOutsideSide(first, arguments.source_flags)
               : OpenStoredSource(StoredName(first, AreStoredDatabases(arguments, catalog)),
                                  arguments.source_flags);
  const bool is_database = source->facts().is_database;
  is_target_stored_ = !is_first_outside || !is_second_outside;
  if (is_target_stored_) {
    arguments.target_flags.Take({}, kStoredNoun);
    if (is_database) arguments.own.Refuse({"partition-by"}, "a whole database");
    target = NewStoredInput(
        {StoredName(second, is_database), {}, arguments.own.Text("table-where"), "--table-where"});
    const InputFacts& facts = source->facts();
    if (!SchemeOf(first).empty() && !facts.is_query && !facts.is_filtered &&
        facts.columns.empty() && !target->facts().is_filtered) {
      const Connector& connector = ConnectorToRead(first);
      if (!connector.log_options.empty()) {
        maybe_synced = {
            {first, arguments.source_flags.Take(connector.input.options, connector.noun)},
            StoredName(second, is_database)};
      }
    }
    is_mysql_with_table_ = SchemeOf(first) == "mysql" || SchemeOf(first) == "mariadb";
    return;
  }
  target = OpenOutsideSide(second, arguments.target_flags);
  arguments.own.Refuse({"table-where", "partition-by"}, target->facts().noun);
  if (is_database == target->facts().is_database) return;
  throw UsageError({(is_database ? source : target)->facts().name,
                    "it names no table, but the other side is one",
                    "end it with /DATABASE/TABLE, or give two databases"});
}

VerifyWords VerifyEnds::WordsFor(const Input& of_source, const Input& of_target) const {
  const InputFacts& left = of_source.facts();
  const InputFacts& right = of_target.facts();
  if (is_mysql_with_table_ && !left.is_database)
    return {{"MySQL", "MySQL", "MySQL"}, {right.name, "the table", "table"}};
  return {{left.name, "the source", "source", left.infers_types},
          {right.name, "the target", "target", right.infers_types}};
}

}  // namespace forage
