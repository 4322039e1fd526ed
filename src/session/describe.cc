#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "base/text.h"
#include "catalog/iceberg_pointer.h"
#include "hiveql/functions/functions.h"
#include "session/definitions.h"
#include "session/java_statements.h"
#include "session/listing.h"
#include "session/partition_spec.h"
#include "session/statements.h"

namespace forage {
namespace {

// Builds the three columns of a table's description, and Hive's text of them.
class Description {
 public:
  void Blank() { Heading(""); }
  void Heading(const std::string& text) { Add({text, "", ""}, text + "\t \t "); }

  void Field(const std::string& name, const std::string& value) {
    Add({name, value, ""}, fmt::format("{}\t{}\t ", PaddedCell(name), PaddedCell(value)));
  }

  void Columns(const Schema& columns) {
    for (const Column& column : columns) {
      const std::string name = PaddedCell(column.name);
      const std::string type = PaddedCell(column.type.ToString());
      std::vector<std::string> lines = Split(column.comment, '\n');
      if (lines.empty()) lines.emplace_back();
      std::ranges::transform(lines, lines.begin(), PaddedCell);
      const std::string indent =
          fmt::format("\n{0:{1}}\t{0:{2}}\t", "", CountCharacters(name), CountCharacters(type));
      Add({column.name, column.type.ToString(), column.comment},
          fmt::format("{}\t{}\t{}", name, type, Join(lines, indent)));
    }
  }

  void ColumnsWithHeading(const Schema& columns) {
    Add({"# col_name", "data_type", "comment"},
        Join({"# " + PaddedCell("col_name"), PaddedCell("data_type"), PaddedCell("comment")},
             "\t"));
    Blank();
    Columns(columns);
  }

  void Section(const std::string& title) {
    Blank();
    Heading("# " + title);
  }

  void Parameters(const std::string& title, const Properties& properties) {
    if (!properties.empty()) Heading(title);
    for (const auto& [name, value] : properties) {
      std::string shown;
      for (const char byte : BackslashEscaped(value, "\"")) {
        const auto code = static_cast<unsigned char>(byte);
        shown += code < ' ' ? fmt::format("\\u{:04X}", code) : std::string(1, byte);
      }
      Add({"", name, shown}, fmt::format("\t{}\t{}", PaddedCell(name), PaddedCell(shown)));
    }
  }

  const Listing& listing() const { return listing_; }

 private:
  void Add(std::vector<std::string> row, const std::string& line) {
    listing_.rows.push_back(std::move(row));
    listing_.hive_text += line + '\n';
  }

  Listing listing_ = {.columns = {"col_name", "data_type", "comment"}};
};

std::string JavaDateText(std::time_t seconds) {
  std::tm parts = {};
  gmtime_r(&seconds, &parts);
  return fmt::format("{:%a %b %d %H:%M:%S UTC %Y}", parts);
}

std::string TableKindText(TableKind kind) {
  if (kind == TableKind::kView) return "VIRTUAL_VIEW";
  return kind == TableKind::kExternal ? "EXTERNAL_TABLE" : "MANAGED_TABLE";
}

// As Java prints a map.
std::string PropertiesText(const Properties& properties) {
  std::vector<std::string> entries;
  for (const auto& [name, value] : properties) entries.push_back(fmt::format("{}={}", name, value));
  return '{' + Join(entries, ", ") + '}';
}

void DescribeStorage(StorageFormat format, const std::optional<Bucketing>& bucketing,
                     Description& description) {
  const bool is_view = format.serde.empty();
  if (is_view) format = StorageFormat::Of(FileFormat::kText);
  description.Section("Storage Information");
  description.Field("SerDe Library:", is_view ? "null" : format.serde);
  description.Field("InputFormat:", format.input_format.empty() ? "null" : format.input_format);
  description.Field("OutputFormat:", format.output_format.empty() ? "null" : format.output_format);
  description.Field("Compressed:", "No");
  const Bucketing buckets = bucketing.value_or(Bucketing{.count = -1});
  std::vector<std::string> order;
  order.reserve(buckets.sorted_by.size());
  for (const auto& [name, descending] : buckets.sorted_by)
    order.push_back(fmt::format("Order(col:{}, order:{})", name, descending ? 0 : 1));
  description.Field("Num Buckets:", std::to_string(buckets.count));
  description.Field("Bucket Columns:", '[' + Join(buckets.columns, ", ") + ']');
  description.Field("Sort Columns:", '[' + Join(order, ", ") + ']');
  if (!is_view) format.serde_properties.try_emplace("serialization.format", "1");
  description.Parameters("Storage Desc Params:", format.serde_properties);
}

void DescribeTableDetails(const SessionState& session, const Table& table,
                          Description& description) {
  description.Section("Detailed Table Information");
  description.Field("Database:", UsersName(table.name).database);
  description.Field("Owner:", CurrentUserName());
  description.Field("CreateTime:", JavaDateText(table.created_seconds));
  description.Field("LastAccessTime:", "UNKNOWN");
  description.Field("Retention:", "0");
  if (table.kind != TableKind::kView) description.Field("Location:", table.location.ToString());
  description.Field("Table Type:", TableKindText(table.kind));
  Properties properties = ShownProperties(session.files, table);
  if (!table.partition_columns.empty()) {
    properties["numPartitions"] = std::to_string(session.catalog.CountPartitions(table.name));
  }
  description.Parameters("Table Parameters:", properties);
  DescribeStorage(table.format, table.bucketing, description);
  if (table.kind != TableKind::kView) return;
  description.Section("View Information");
  description.Field("View Original Text:", table.view_text);
  description.Field("View Expanded Text:", table.view_text);
  description.Field("View Rewrite Enabled:", "No");
}

void DescribePartitionDetails(const SessionState& session, const Table& table,
                              const Partition& partition, Description& description) {
  description.Section("Detailed Partition Information");
  description.Field("Partition Value:", '[' + Join(partition.values, ", ") + ']');
  description.Field("Database:", UsersName(table.name).database);
  description.Field("Table:", table.name.table);
  description.Field("CreateTime:", "UNKNOWN");
  description.Field("LastAccessTime:", "UNKNOWN");
  description.Field("Location:", partition.location.ToString());
  description.Parameters("Partition Parameters:",
                         FolderProperties(session.files, partition.location, partition.statistics));
  DescribeStorage(partition.format, partition.bucketing, description);
}

// DESCRIBE EXTENDED's one line, with the fields that scripts pick out of it.
void DescribeInOneLine(const SessionState& session, const Table& table,
                       const std::optional<Partition>& partition, Description& description) {
  const StorageFormat& format = partition ? partition->format : table.format;
  const std::string fields = fmt::format(
      "tableName:{}, dbName:{}, createTime:{}, sd:StorageDescriptor(location:{}, inputFormat:{}, "
      "outputFormat:{}, serdeInfo:SerDeInfo(serializationLib:{}, parameters:{})), parameters:{}, "
      "tableType:{}",
      table.name.table, UsersName(table.name).database, table.created_seconds,
      (partition ? partition->location : table.location).ToString(), format.input_format,
      format.output_format, format.serde, PropertiesText(format.serde_properties),
      PropertiesText(ShownProperties(session.files, table)), TableKindText(table.kind));
  const std::string_view kind = partition ? "Partition" : "Table";
  description.Blank();
  description.Field(fmt::format("Detailed {} Information", kind),
                    fmt::format("{}({})", kind, BackslashEscaped(fields, "")));
}

// What a step of DESCRIBE's column path can name within a type.
Schema MembersOf(const HiveType& type) {
  std::vector<std::string> names = type.field_names;
  if (type.kind == TypeKind::kArray) names = {"$elem$"};
  if (type.kind == TypeKind::kMap) names = {"$key$", "$value$"};
  Schema members;
  for (std::size_t i = 0; i < names.size(); ++i) members.push_back({names[i], type.children[i]});
  return members;
}

Schema ColumnsAtPath(const Table& table, const std::vector<hiveql::Name>& path) {
  Schema members = table.columns;
  members.insert(members.end(), table.partition_columns.begin(), table.partition_columns.end());
  Column column;
  for (const hiveql::Name& step : path) {
    const std::optional<std::size_t> index = FindColumn(members, step.text);
    if (!index) {
      throw ErrorAt(step.position, "there is no column or field " + Quoted(step.text),
                    NearNameHint(step.text, ColumnNames(members)));
    }
    column = members[*index];
    members = MembersOf(column.type);
  }
  if (column.type.kind != TypeKind::kStruct) members = {column};
  for (Column& member : members) member.comment = "from deserializer";
  return members;
}

Listing TableDescription(const SessionState& session, const hiveql::Describe& describe) {
  using enum hiveql::Describe::Detail;
  Table table = session.GetTableOrView(describe.target.table);
  CheckMetadataWasRead(table);
  std::optional<Partition> partition;
  if (!describe.target.partition.empty()) {
    partition = GetNamedPartition(session.catalog, table, describe.target);
    table.columns = partition->columns;
  }
  Description description;
  if (!describe.column_path.empty()) {
    description.Columns(ColumnsAtPath(table, describe.column_path));
    return description.listing();
  }
  if (describe.detail == kFormatted) {
    description.ColumnsWithHeading(ShownColumns(table));
  } else {
    description.Columns(ShownColumns(table));
    description.Columns(table.partition_columns);
  }
  if (!table.partition_columns.empty()) {
    description.Section("Partition Information");
    description.ColumnsWithHeading(table.partition_columns);
  }
  if (!table.partitioning.empty()) description.Section("Partition Transform Information");
  for (const PartitionTransform& field : table.partitioning)
    description.Field(field.column, ToUpper(field.transform));
  if (describe.detail == kExtended) {
    DescribeInOneLine(session, table, partition, description);
  } else if (describe.detail == kFormatted && partition) {
    DescribePartitionDetails(session, table, *partition, description);
  } else if (describe.detail == kFormatted) {
    DescribeTableDetails(session, table, description);
  }
  return description.listing();
}

Listing DatabaseDescription(const SessionState& session, const hiveql::Describe& describe) {
  const Database database = session.GetDatabase(describe.name);
  const bool shows_properties =
      describe.detail != hiveql::Describe::Detail::kPlain && !database.properties.empty();
  const bool is_default = database.name == kDefaultDatabase;
  return PlainListing({"db_name", "comment", "location", "owner_name", "owner_type", "parameters"},
                      {{database.name, database.comment, database.location.ToString(),
                        is_default ? "public" : CurrentUserName(), is_default ? "ROLE" : "USER",
                        shows_properties ? PropertiesText(database.properties) : ""}});
}

}  // namespace

void Execute(SessionState& session, const hiveql::Describe& describe) {
  if (describe.kind == hiveql::Describe::Kind::kTable) {
    session.List(TableDescription(session, describe));
  } else if (describe.kind == hiveql::Describe::Kind::kDatabase) {
    session.List(DatabaseDescription(session, describe));
  } else {
    const auto macro = session.macros.find(describe.name.text);
    const std::string forms = macro != session.macros.end()
                                  ? DescribeMacro(*macro->second)
                                  : DescribeJavaFunction(session, describe)
                                        .value_or(hiveql::DescribeFunction(describe.name.text));
    session.List(DocumentListing(
        "tab_name",
        forms.empty() ? "Function '" + describe.name.text + "' does not exist." : forms));
  }
}

}  // namespace forage
