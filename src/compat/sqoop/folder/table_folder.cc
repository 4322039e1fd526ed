#include "compat/sqoop/folder/table_folder.h"

#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "catalog/avro_table.h"
#include "compat/sqoop/folder/column_picks.h"
#include "formats/format_table.h"
#include "formats/read/file_reader.h"
#include "formats/text/text_layout.h"
#include "types/column_builder.h"
#include "warehouse/folder_guard.h"
#include "warehouse/partition_spelling.h"

namespace forage {
namespace {

// Delimited text is read as Sqoop reads it, so that a field that Hive would turn into NULL is
// refused instead. Other formats go through the table's own readers.
class TableFolder : public FolderLayout {
 public:
  TableFolder(Warehouse& warehouse, Table table, const FolderRead& read,
              const std::vector<FileInfo>& files)
      : warehouse_(warehouse), guard_(warehouse, {}), table_(std::move(table)), read_(read) {
    CheckColumns();
    for (Partition& partition : warehouse.catalog().ListPartitions(table_.name)) {
      const Path folder = guard_.Real(partition.location);
      partitions_.emplace(folder, std::move(partition));
    }
    is_text_ = std::ranges::all_of(
        files, [&](const FileInfo& file) { return IsPlainText(PartitionOf(file.path)); });
    schema = ExportedTextSchema(read.columns);
    for (std::size_t i = 0; i < schema.size(); ++i) {
      if (i >= table_.columns.size()) {
        schema[i].type = {TypeKind::kString};
      } else if (!is_text_) {
        schema[i].type = table_.columns[i].type;
      }
    }
    if ((table_.format.Kind() != FileFormat::kParquet && !IsAvro(table_.format)) || is_text_)
      return;
    const Schema all = AllColumns(table_);
    for (std::size_t i = 0; i < schema.size(); ++i) schema[i].name = all[i].name;
    schema = picks_.emplace(schema, read.columns, warehouse.settings().timezone).schema();
  }

  std::unique_ptr<BatchReader> Open(const Path& file) override {
    file_ = file;
    partition_ = PartitionOf(file);
    if (table_.columns.size() + partition_.values.size() < schema.size()) {
      throw Error({file.ToString(), "this file is in no partition of " + ShownName(table_.name),
                   "move it into one, or export one partition's folder"});
    }
    const Properties properties =
        EffectiveProperties(partition_.format, PropertiesForReading(warehouse_.files(), table_));
    if (is_text_) {
      return OpenExportedText(
          warehouse_.files(), file, TextOf(file, properties),
          {read_.columns.begin(), read_.columns.begin() + std::ssize(table_.columns)});
    }
    const Schema& stored = partition_.columns;
    FileRead read{.layout = std::make_shared<FileLayout>(FileLayout{
                      partition_.format, properties, stored, warehouse_.settings().timezone}),
                  .path = file,
                  .met_invalid_text = &met_invalid_text_};
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      const bool was_renamed = i < stored.size() && !FindColumn(table_.columns, stored[i].name);
      read.columns.push_back({i, table_.columns[i], was_renamed ? stored[i].name : ""});
    }
    return OpenFileReader(warehouse_.files(), read);
  }

  arrow::ArrayDataVector Arrange(const arrow::RecordBatch& batch) override {
    if (met_invalid_text_) {
      throw Error({file_.ToString(), "the file holds text that is not UTF-8",
                   "set the table's serialization.encoding"});
    }
    arrow::ArrayDataVector arrays = batch.column_data();
    for (std::size_t level = 0; arrays.size() < schema.size(); ++level) {
      std::string value = partition_.values[level];
      if (const HiveType& type = table_.partition_columns[level].type; type.kind == TypeKind::kChar)
        value = NormalPartitionValue(type, value).value_or(value);  // Without its padding.
      const bool is_null = value == kDefaultPartitionValue;
      ColumnBuilder column({TypeKind::kString});
      while (column.size() < batch.num_rows())
        is_null ? column.AppendNull() : column.AppendBytes(value);
      arrays.push_back(column.Finish());
    }
    return picks_ ? picks_->From(arrays, batch.num_rows()) : arrays;
  }

 private:
  void CheckColumns() const {
    const std::size_t own = table_.columns.size();
    const Schema& keys = table_.partition_columns;
    const Schema all = AllColumns(table_);
    // Sqoop cannot read a partitioned table's whole folder, so no script drops its values there.
    const bool is_whole = !keys.empty() && guard_.Real(read_.path) == guard_.Real(table_.location);
    if (read_.columns.size() == own && (!is_whole || read_.has_chosen_columns)) return;
    // Elsewhere Sqoop leaves further columns NULL, so only their names show what they are for.
    if (read_.columns.size() == all.size() &&
        (is_whole || read_.has_chosen_columns ||
         std::ranges::equal(keys, std::span(read_.columns).subspan(own), EqualsIgnoreCase,
                            &Column::name, &ExportedColumn::name))) {
      return;
    }
    throw ColumnCountError(ShownName(table_.name), is_whole ? all : table_.columns, read_);
  }

  // A folder that the catalog does not list is exported too, with the values in its name.
  Partition PartitionOf(const Path& file) const {
    const Path real = guard_.Real(file.Parent());
    for (Path folder = real; !folder.IsRoot(); folder = folder.Parent()) {
      if (const auto found = partitions_.find(folder); found != partitions_.end())
        return found->second;
    }
    Partition unlisted{.columns = table_.columns, .format = table_.format};
    for (const std::string& name : Split(real.absolute(), '/')) {
      if (unlisted.values.size() == table_.partition_columns.size()) break;
      const std::string start = table_.partition_columns[unlisted.values.size()].name + '=';
      if (ToLower(name).starts_with(start))
        unlisted.values.push_back(PercentDecode(name.substr(start.size())));
    }
    return unlisted;
  }

  bool IsPlainText(const Partition& partition) const {
    const Schema& stored = partition.columns;
    return SpecOf(partition.format.Kind()).is_delimited && stored.size() == table_.columns.size() &&
           !TextLayout::From(EffectiveProperties(partition.format, table_.properties))
                .last_column_takes_rest &&
           std::ranges::none_of(
               stored, [](const Column& column) { return column.type.kind == TypeKind::kBinary; });
  }

  ExportedText TextOf(const Path& file, const Properties& properties) const {
    const TextLayout layout = TextLayout::From(properties);
    ExportedText text = read_.text;
    text.lines = LineSettings::From(properties);
    text.table_null = layout.null_text;
    text.dialect.field = layout.separators.substr(0, 1);
    text.dialect.escapes_line_breaks = layout.escapes_line_breaks;
    if (layout.escape) text.dialect.escape = std::string(1, *layout.escape);
    if (!read_.has_chosen_delimiter || text.dialect.field == read_.text.dialect.field) return text;
    // A table may be declared with another delimiter than the files that were put in it.
    SqoopReader first(warehouse_.files(), file, {.field = text.dialect.field}, text.lines);
    if (table_.columns.size() > 1 && first.Next() && first.fields().size() == 1)
      text.dialect.field = read_.text.dialect.field;
    return text;
  }

  Warehouse& warehouse_;
  FolderGuard guard_;
  Table table_;
  const FolderRead& read_;
  std::map<Path, Partition> partitions_;
  bool is_text_ = false;
  std::optional<ColumnPicks> picks_;  // For Parquet.
  Path file_;
  Partition partition_;
  std::atomic<bool> met_invalid_text_ = false;
};

}  // namespace

std::unique_ptr<FolderLayout> TableFolderLayout(Warehouse& warehouse, const Table& table,
                                                const FolderRead& read,
                                                const std::vector<FileInfo>& files) {
  return std::make_unique<TableFolder>(warehouse, table, read, files);
}

Error ColumnCountError(std::string place, const Schema& source, const FolderRead& read) {
  std::vector<std::string> names;
  names.reserve(read.columns.size());
  for (const ExportedColumn& column : read.columns) names.push_back(column.name);
  return Error(
      {std::move(place),
       fmt::format("its {} ({}) cannot fill MySQL's {} ({})", Counted(std::ssize(source), "column"),
                   Join(ColumnNames(source), ", "), names.size(), Join(names, ", ")),
       "name with --columns the MySQL column that each one fills"});
}

}  // namespace forage
