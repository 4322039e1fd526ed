#include "warehouse/rewrite/hidden_values.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "formats/avro/avro_format.h"
#include "formats/avro/avro_reader.h"
#include "formats/binary/binary_format.h"
#include "formats/containers/container_header.h"
#include "formats/format_table.h"
#include "formats/read/file_reader.h"
#include "formats/read/naming_file.h"
#include "types/column_lookup.h"
#include "types/exact_conversion.h"
#include "types/struct_fields.h"
#include "types/value_format.h"
#include "warehouse/partition_rows.h"

namespace forage {
namespace {

Error WouldLose(const ChangingTable& table, const HeldFile& file, const std::string& what,
                std::string_view fix) {
  return Error(
      {.place = file.info.path.ToString(),
       .cause = fmt::format("its rows must be written anew, which would lose {}", what),
       .fix = fmt::format("{}; or give it up, by rewriting {} with INSERT OVERWRITE from itself",
                          fix, ShownName(table.before.name))});
}

bool IsAmong(const FileRows* rows, std::size_t row) {
  return rows == nullptr || (row < rows->size() && (*rows)[row]);
}

// Steps through one file's rows, as a table of that definition shows them.
class RowCursor {
 public:
  RowCursor(Warehouse& warehouse, const Table& table, const Partition& file,
            const std::vector<std::string>& columns)
      : scan_(warehouse.files(), PartitionRead(warehouse, table, file, columns)) {}

  bool Next() {
    for (++row; !batch_ || row >= batch_->num_rows(); row = 0) {
      batch_ = reader_ ? reader_->Next() : nullptr;
      if (batch_) {
        columns = ViewColumns(scan_.schema(), *batch_);
      } else if (next_split_ < scan_.SplitCount()) {
        reader_ = scan_.OpenSplit(next_split_++);
      } else {
        return false;
      }
    }
    return true;
  }

  std::vector<ColumnView> columns;
  std::int64_t row = 0;

 private:
  TableScan scan_;
  std::size_t next_split_ = 0;
  std::unique_ptr<BatchReader> reader_;
  Batch batch_;
};

// Nothing unless the file is columnar. Columns that go by position get the table's names.
std::optional<Schema> StoredSchema(const ChangingTable& table, const Partition& file) {
  const FileFormat format = file.format.Kind();
  const ColumnarFormat* columnar = SpecOf(format).columnar;
  if (columnar == nullptr) return std::nullopt;
  const std::unique_ptr<InputFile> input = table.warehouse.files().Open(file.location);
  Schema stored = NamingFile(file.location.ToString(), format,
                             [&] { return columnar->schema_of(*input, nullptr); });
  const Properties properties = EffectiveProperties(file.format, table.before.properties);
  const bool is_positional = columnar->is_read_by_position(stored, properties);
  const Schema& declared = table.before.columns;
  const Schema& former = file.columns;
  if (IsAvro(file.format)) return stored;  // Its reader follows no former names.
  const ColumnLookup in_former(former);
  const ColumnLookup in_declared(declared);
  for (std::size_t i = 0; i < stored.size(); ++i) {
    auto position = is_positional ? std::optional(i) : in_former.Find(stored[i].name);
    if (!is_positional && in_declared.Find(stored[i].name)) position.reset();
    if (position && *position < declared.size() &&
        (is_positional || !FindColumn(stored, declared[*position].name)))
      stored[i].name = declared[*position].name;
  }
  return stored;
}

// For each of the table's columns, whether the file's schema proves that it is read exactly.
std::vector<bool> CertainColumns(const ChangingTable& table, const Partition& file,
                                 const std::optional<Schema>& stored) {
  const Schema& columns = table.before.columns;
  if (IsAvro(file.format)) {
    FileSystem& files = table.warehouse.files();
    return avro::ColumnsReadAsStored(
        *files.Open(file.location), columns,
        EffectiveProperties(file.format, PropertiesForReading(files, table.before)));
  }
  std::vector<bool> is_certain(columns.size());
  const ColumnLookup in_stored = stored ? ColumnLookup(*stored) : ColumnLookup();
  for (std::size_t i = 0; stored && i < columns.size(); ++i) {
    const auto found = in_stored.Find(columns[i].name);
    is_certain[i] =
        !found || WithFieldSpellingsOf((*stored)[*found].type, columns[i].type) == columns[i].type;
  }
  return is_certain;
}

HiveType StructOfColumns(const Schema& columns) {
  HiveType type{TypeKind::kStruct};
  for (const Column& column : columns) {
    type.field_names.push_back(column.name);
    type.children.push_back(column.type);
  }
  return type;
}

const HiveType* FindField(const HiveType& type, std::string_view name) {
  const std::optional<std::size_t> index = FindStructField(type, name);
  return index ? &type.children[*index] : nullptr;
}

std::optional<std::string> UndeclaredField(const HiveType& stored, const HiveType& declared) {
  if (stored.kind == TypeKind::kArray && declared.kind == TypeKind::kMap &&
      stored.children[0].field_names.size() > 2) {
    return stored.children[0].field_names[2];
  }
  for (std::size_t i = 0; stored.kind == declared.kind && i < stored.children.size(); ++i) {
    const HiveType* child = stored.kind == TypeKind::kStruct
                                ? FindField(declared, stored.field_names[i])
                                : &declared.children[i];
    if (child == nullptr) return stored.field_names[i];
    if (auto name = UndeclaredField(stored.children[i], *child)) return name;
  }
  return std::nullopt;
}

std::optional<std::string> UndeclaredKey(const nlohmann::json& stored, const HiveType& declared) {
  if (!stored.is_structured() || !declared.IsNested()) return std::nullopt;
  for (const auto& [key, value] : stored.items()) {
    if (value.is_null()) continue;
    const HiveType* child =
        declared.kind == TypeKind::kStruct ? FindField(declared, key) : &declared.children.back();
    if (child == nullptr) return key;
    if (auto name = UndeclaredKey(value, *child)) return name;
  }
  return std::nullopt;
}

std::optional<std::string> UndeclaredInJson(const ChangingTable& table, const Partition& file,
                                            const FileRows* rows) {
  // A pattern that takes all gives each line, or each record of a SequenceFile, as one string.
  Table whole = table.before;
  whole.columns = {{"line", {TypeKind::kString}}};
  whole.properties["input.regex"] = "(.*)";
  Partition lines = file;
  lines.columns = whole.columns;
  lines.format.serde = StorageFormat::Of(FileFormat::kRegex).serde;
  const HiveType declared = StructOfColumns(file.columns);
  RowCursor cursor(table.warehouse, whole, lines, {"line"});
  for (std::size_t row = 0; cursor.Next();) {
    const std::string_view line = cursor.columns[0].Bytes(cursor.row);
    if (Trim(line).empty() || !IsAmong(rows, row++)) continue;
    const nlohmann::json record = nlohmann::json::parse(line, nullptr, false);
    if (!record.is_object()) return "what is in a line that is no standard JSON object";
    if (const auto key = UndeclaredKey(record, declared)) return "the key " + Quoted(*key);
  }
  return std::nullopt;
}

std::optional<std::string> UndeclaredInFields(const ChangingTable& table, Partition file,
                                              const FileRows* rows) {
  constexpr const char* kTakesRest = "serialization.last.column.takes.rest";
  if (!SpecOf(file.format.Kind()).is_lazy_binary &&
      IsTrueProperty(EffectiveProperties(file.format, table.before.properties), kTakesRest))
    return std::nullopt;
  Table longer = table.before;
  longer.columns.resize(std::min(longer.columns.size(), file.columns.get()->size()));
  longer.columns.push_back({"the rest", {TypeKind::kString}});
  longer.properties[kTakesRest] = longer.properties[kBinaryRestProperty] = "true";
  // The fields before it are passed over as the types that the partition gives them.
  std::copy_n(file.columns.get()->begin(), longer.columns.size() - 1, longer.columns.begin());
  file.columns = longer.columns;
  RowCursor rest(table.warehouse, longer, file, {longer.columns.back().name});
  for (std::int64_t number = 1; rest.Next(); ++number) {
    if (!IsAmong(rows, number - 1)) continue;
    if (!rest.columns[0].IsNull(rest.row) && !rest.columns[0].Bytes(rest.row).empty())
      return "the fields after the last column, as in row " + WithThousands(number);
  }
  return std::nullopt;
}

std::optional<std::string> UndeclaredInRcFile(const ChangingTable& table, const Partition& file) {
  const std::unique_ptr<InputFile> input = table.warehouse.files().Open(file.location);
  const ContainerHeader header = NamingFile(file.location.ToString(), file.format.Kind(), [&] {
    return ContainerHeader::Read(*input, ContainerKind::kRcFile);
  });
  if (header.cell_count <= std::min(table.before.columns.size(), file.columns.get()->size()))
    return std::nullopt;
  return "the file's columns after the table's last";
}

HiveType WithTextLeaves(HiveType type) {
  if (!type.IsNested()) return type.kind == TypeKind::kBinary ? type : HiveType{TypeKind::kString};
  for (HiveType& child : type.children) child = WithTextLeaves(child);
  return type;
}

// The widest type that LazyBinary stores in the same way.
HiveType WidestAlike(HiveType type) {
  if (type.kind == TypeKind::kVarchar) return {TypeKind::kString};
  if (type.kind == TypeKind::kInt) return {TypeKind::kBigInt};
  for (HiveType& child : type.children) child = WidestAlike(child);
  return type;
}

// Whether a value says what its stored text does. That was written as a value of `former`.
bool SaysTheSame(const ColumnView& shown, std::int64_t row, const ColumnView& stored,
                 std::int64_t stored_row, const HiveType& former) {
  if (stored.IsNull(stored_row)) return true;
  if (!stored.type().IsNested()) {
    std::string_view text = stored.Bytes(stored_row);
    if (shown.IsNull(row)) return text.empty();
    if (shown.kind() == TypeKind::kBinary) return true;
    if (shown.kind() == TypeKind::kChar) return Trim(shown.Bytes(row)) == Trim(text);
    if (former.kind == TypeKind::kChar) text = text.substr(0, text.find_last_not_of(' ') + 1);
    if (former.kind == TypeKind::kBoolean) {
      return !shown.type().IsText() || EqualsIgnoreCase(shown.Bytes(row), text);
    }
    if (shown.type().IsText() && (former.IsText() || former.kind == TypeKind::kBinary)) {
      return shown.Bytes(row) == text;
    }
    return EqualsIgnoreCase(ScalarText(shown, row), text) ||
           NeutralText(shown, row, shown.type()) == NeutralText(stored, stored_row, shown.type());
  }
  if (shown.IsNull(row)) return false;
  const bool is_struct = shown.kind() == TypeKind::kStruct;
  const std::int64_t count = is_struct ? 1 : shown.End(row) - shown.Begin(row);
  if (!is_struct && count != stored.End(stored_row) - stored.Begin(stored_row)) return false;
  for (std::int64_t item = 0; item < count; ++item) {
    for (std::size_t i = 0; i < shown.children().size(); ++i) {
      const ColumnView& child = shown.children()[i];
      if (!SaysTheSame(child, is_struct ? row : shown.Begin(row) + item, stored.children()[i],
                       is_struct ? stored_row : stored.Begin(stored_row) + item,
                       i < former.children.size() ? former.children[i] : child.type()))
        return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> FindUndeclared(const ChangingTable& table, const HeldFile& file,
                                          const FileRows* rows) {
  const Partition partition = PartitionOfFile(table, file);
  if (const std::optional<Schema> stored = StoredSchema(table, partition)) {
    const std::optional<std::string> name =
        UndeclaredField(StructOfColumns(*stored), StructOfColumns(AllColumns(table.before)));
    return name ? std::optional("the column " + Quoted(*name)) : std::nullopt;
  }
  if (ContainerOf(partition.format) == ContainerKind::kRcFile)
    return UndeclaredInRcFile(table, partition);
  return SpecOf(partition.format.Kind()).is_json ? UndeclaredInJson(table, partition, rows)
                                                 : UndeclaredInFields(table, partition, rows);
}

void CheckAllDeclared(const ChangingTable& table, const HeldFile& file, const FileRows* rows) {
  if (const std::optional<std::string> lost = FindUndeclared(table, file, rows))
    throw WouldLose(table, file, *lost,
                    StatesAvroSchema(table.before)
                        ? "add that to the table's Avro schema"
                        : "declare that with ALTER TABLE ... ADD COLUMNS");
}

void CheckReadExactly(const ChangingTable& table, const HeldFile& file,
                      const std::vector<std::size_t>& columns, const FileRows* rows) {
  const Partition partition = PartitionOfFile(table, file);
  const std::optional<Schema> schema = StoredSchema(table, partition);
  const std::vector<bool> is_certain = CertainColumns(table, partition, schema);
  const Schema& former = partition.columns;
  std::vector<std::string> names;
  std::vector<HiveType> former_types;
  for (const std::size_t position : columns) {
    if (position >= table.before.columns.size() || is_certain[position]) continue;
    const Column& column = table.before.columns[position];
    const auto found = schema ? FindColumn(*schema, column.name) : std::nullopt;
    if (found) {
      const HiveType& stored = (*schema)[*found].type;
      // A file's struct may have its fields in another order, so only their text is compared.
      former_types.push_back(stored.IsNested() ? WithTextLeaves(column.type) : stored);
    } else {
      former_types.push_back(position < former.size() ? former[position].type : column.type);
    }
    names.push_back(column.name);
  }
  if (names.empty()) return;

  Table as_text = table.before;
  // An Avro schema would put its own default in place of a symbol that it lacks.
  as_text.properties[avro::kSchemaLiteralProperty] = as_text.properties[kAvroSchemaUrl] = "none";
  Partition partition_as_text = partition;
  Schema partition_columns = partition.columns;
  const bool is_binary = SpecOf(partition.format.Kind()).is_lazy_binary;
  for (Column& column : as_text.columns) column.type = WithTextLeaves(column.type);
  for (Column& column : partition_columns) {
    column.type = is_binary ? WidestAlike(column.type) : WithTextLeaves(column.type);
  }
  partition_as_text.columns = partition_columns;
  // Only a partition's files can have other types than their table.
  if (is_binary && as_text.partition_columns.empty()) {
    as_text.partition_columns = {{"the partition", {TypeKind::kString}}};
    partition_as_text.values = {"whole"};
  }
  RowCursor shown(table.warehouse, table.before, partition, names);
  RowCursor stored(table.warehouse, as_text, partition_as_text, names);
  for (std::size_t row = 0; shown.Next() && stored.Next(); ++row) {
    for (std::size_t i = 0; i < names.size() && IsAmong(rows, row); ++i) {
      if (SaysTheSame(shown.columns[i], shown.row, stored.columns[i], stored.row, former_types[i]))
        continue;
      const ColumnView& text = stored.columns[i];
      const bool has_schema = StatesAvroSchema(table.before);
      throw WouldLose(
          table, file,
          fmt::format("{} in row {}, column {}, which {} does not hold",
                      text.type().IsNested() ? "a value" : Quoted(text.Bytes(stored.row)),
                      WithThousands(static_cast<std::int64_t>(row) + 1), names[i],
                      has_schema ? "the table's Avro schema"
                                 : "the type " + shown.columns[i].type().ToString()),
          has_schema ? "change that schema" : "change the column's type with ALTER TABLE");
    }
  }
}

}  // namespace forage
