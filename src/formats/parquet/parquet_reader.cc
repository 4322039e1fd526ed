#include "formats/parquet/parquet_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "formats/parquet/parquet_leaf.h"
#include "formats/parquet/parquet_times.h"
#include "formats/read/conversion.h"

namespace forage {
namespace {

class ParquetInput : public arrow::io::RandomAccessFile {
 public:
  explicit ParquetInput(const InputFile& file) : file_(file) {}

  arrow::Result<std::int64_t> GetSize() override { return file_.size_bytes(); }
  arrow::Result<std::int64_t> Tell() const override { return offset_; }
  arrow::Status Seek(std::int64_t offset) override {
    offset_ = offset;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    const auto count = static_cast<std::int64_t>(
        file_.ReadAt(offset_, {static_cast<char*>(into), static_cast<std::size_t>(size)}));
    offset_ += count;
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(size));
    ARROW_RETURN_NOT_OK(buffer->Resize(*Read(size, buffer->mutable_data())));
    return buffer;
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  const InputFile& file_;
  std::int64_t offset_ = 0;
};

// Follows Hive's and Spark's own rules. Only Java's writer stores INT96 as an instant.
ParquetClock ClockOf(const parquet::FileMetaData& footer, const FileLayout& layout,
                     Misfits misfits) {
  const auto note = [&](std::string_view key) { return FooterNote(footer, key).value_or(""); };
  const bool by_java = IsJavaParquetWriter(footer.created_by());
  const std::string spark = note("org.apache.spark.version");
  const std::string writer_zone = note("writer.time.zone");
  // Hive 3.1 names its zone, and is proleptic without saying so. Hive 4 names the calendar of its
  // dates, and its INT96 is hybrid either way.
  const std::string proleptic = note("writer.date.proleptic");
  const bool by_hive_3 = !writer_zone.empty() && proleptic.empty();
  const auto is_hybrid = [&](std::string_view spark_since, std::string_view spark_key) {
    if (!by_java) return false;
    if (spark.empty()) return !by_hive_3;
    return spark < spark_since || FooterNote(footer, spark_key).has_value();
  };
  const bool has_hybrid_dates =
      proleptic != "true" && is_hybrid("3.0.0", "org.apache.spark.legacyDateTime");
  const bool has_hybrid_int96 = is_hybrid("3.1.0", "org.apache.spark.legacyINT96");
  const std::string table_zone = ParquetInstantZone(layout.properties);
  const std::string& zone = table_zone.empty() ? layout.timezone : table_zone;
  // Hive began to name its zone when it moved to java.time.
  const bool uses_java_time =
      spark.empty() ? !writer_zone.empty() && note("writer.zone.conversion.legacy") != "true"
                    : !has_hybrid_int96;
  return {.int96 = {writer_zone.empty() ? zone : writer_zone, has_hybrid_int96, uses_java_time},
          .int64_instants = {zone, has_hybrid_dates, !has_hybrid_dates},
          .int96_is_instant = by_java,
          .has_hybrid_dates = has_hybrid_dates,
          .misfits = misfits};
}

Int128 RowsInGroups(const parquet::FileMetaData& footer) {
  Int128 rows = 0;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    rows += std::max<std::int64_t>(footer.RowGroup(group)->num_rows(), 0);
  }
  return rows;
}

// A part of a column's type, with the levels at which its leaves' entries describe it.
struct ParquetField {
  HiveType type;
  std::int16_t definition = 0;  // Below it, the value is NULL.
  std::int16_t repetition = 0;  // Of a collection: an entry at this level is one more item.
  std::vector<ParquetField> children;
  std::vector<ParquetLeaf*> leaves;
  const parquet::LogicalType* meaning = nullptr;  // Of a leaf.

  // The stored type, with what reading it does not need to know.
  HiveType DeclaredType() const {
    HiveType declared = type;
    for (std::size_t i = 0; i < children.size(); ++i) {
      declared.children[i] = children[i].DeclaredType();
      if (declared.children[i].kind == TypeKind::kVoid) declared.children[i] = {TypeKind::kString};
    }
    if (meaning == nullptr) return declared;
    if (meaning->is_null()) return {TypeKind::kVoid};
    if (meaning->is_string() || meaning->is_enum() || meaning->is_JSON())
      return {TypeKind::kString};
    if (meaning->Equals(*parquet::LogicalType::Int(8, true))) return {TypeKind::kTinyInt};
    if (meaning->Equals(*parquet::LogicalType::Int(16, true))) return {TypeKind::kSmallInt};
    return declared;
  }

  void AppendValue(ColumnBuilder& column) const {
    ParquetLeaf& first = *leaves[0];
    if (children.empty()) return first.AppendEntries(1, column);
    const bool is_struct = type.kind == TypeKind::kStruct;
    const std::int16_t found = first.Definition();
    if (found < definition + (is_struct ? 0 : 1)) {
      for (ParquetLeaf* leaf : leaves) leaf->SkipUndefinedEntry();
      return found < definition ? column.AppendNull() : column.EndValue();
    }
    do {
      for (std::size_t i = 0; i < children.size(); ++i) {
        children[i].AppendValue(column.children()[i]);
      }
    } while (!is_struct && first.HasEntry() && first.Repetition() == repetition);
    column.EndValue();
  }
};

// Finds arrays, maps and structs in Parquet's groups, by the format's rules for old writers too.
class ParquetFields {
 public:
  using Node = parquet::schema::Node;
  using Group = parquet::schema::GroupNode;

  ParquetFields(const parquet::SchemaDescriptor& schema, ParquetClock clock)
      : schema_(schema), clock_(std::move(clock)) {}

  struct Levels {
    int depth = 0;
    std::int16_t definition = 0;
    std::int16_t repetition = 0;

    Levels Inside(const Node& node) const {
      if (depth > 2 * kTypeNestingMax) throw Error({.cause = "a column nests too deeply"});
      return {depth + 1, static_cast<std::int16_t>(definition + (node.is_required() ? 0 : 1)),
              static_cast<std::int16_t>(repetition + (node.is_repeated() ? 1 : 0))};
    }
  };

  // `outer` has the levels of the node's parent.
  ParquetField FieldOf(const Node& node, Levels outer) {
    const Levels own = outer.Inside(node);
    if (!node.is_repeated()) return ValueOf(node, own);
    return Nested(TypeKind::kArray, outer, {ValueOf(node, own)});
  }

  void StartRowGroup(parquet::RowGroupReader& group) {
    for (const auto& [index, leaf] : leaves_) leaf->Start(group.Column(index));
  }

  bool HasEntriesLeft() const {
    return std::ranges::any_of(leaves_, [](const auto& leaf) { return leaf.second->HasEntry(); });
  }

 private:
  ParquetField ValueOf(const Node& node, Levels own) {
    if (node.is_primitive()) {
      const int index = schema_.ColumnIndex(node);
      if (index < 0) throw parquet::ParquetException("its schema is inconsistent");
      leaves_.emplace_back(index, ParquetLeaf::New(*schema_.Column(index), clock_));
      return {.type = leaves_.back().second->type(),
              .leaves = {leaves_.back().second.get()},
              .meaning = node.logical_type().get()};
    }
    const auto& group = static_cast<const Group&>(node);
    if (group.field_count() == 0) throw parquet::ParquetException("a group has no fields");
    if (group.field_count() == 1 && group.field(0)->is_repeated()) {
      if (group.logical_type()->is_list()) return ListOf(group, own);
      if (group.logical_type()->is_map()) return MapOf(group, own);
    }
    ParquetField field = Nested(TypeKind::kStruct, own, FieldsOf(group, own));
    for (int i = 0; i < group.field_count(); ++i) {
      field.type.field_names.push_back(group.field(i)->name());
    }
    return field;
  }

  std::vector<ParquetField> FieldsOf(const Group& group, Levels own) {
    std::vector<ParquetField> fields;
    fields.reserve(group.field_count());
    for (int i = 0; i < group.field_count(); ++i) fields.push_back(FieldOf(*group.field(i), own));
    return fields;
  }

  ParquetField ListOf(const Group& list, Levels own) {
    const Node& item = *list.field(0);
    const Group* wrapper = item.is_group() ? &static_cast<const Group&>(item) : nullptr;
    const bool wraps_element = wrapper != nullptr && wrapper->field_count() == 1 &&
                               !wrapper->field(0)->is_repeated() && item.name() != "array" &&
                               item.name() != list.name() + "_tuple";
    return Nested(TypeKind::kArray, own,
                  {wraps_element ? FieldOf(*wrapper->field(0), own.Inside(item))
                                 : ValueOf(item, own.Inside(item))});
  }

  ParquetField MapOf(const Group& map, Levels own) {
    const Node& entry = *map.field(0);
    if (!entry.is_group() || static_cast<const Group&>(entry).field_count() != 2) {
      throw Error({.place = "column " + map.name(), .cause = "a map lacks its keys or its values"});
    }
    return Nested(TypeKind::kMap, own,
                  FieldsOf(static_cast<const Group&>(entry), own.Inside(entry)));
  }

  static ParquetField Nested(TypeKind kind, Levels own, std::vector<ParquetField> children) {
    ParquetField field = {
        {kind}, own.definition, static_cast<std::int16_t>(own.repetition + 1), std::move(children)};
    for (const ParquetField& child : field.children) {
      field.type.children.push_back(child.type);
      field.leaves.insert(field.leaves.end(), child.leaves.begin(), child.leaves.end());
    }
    return field;
  }

  const parquet::SchemaDescriptor& schema_;
  ParquetClock clock_;
  std::vector<std::pair<int, std::unique_ptr<ParquetLeaf>>> leaves_;
};

// Arrow's own reader would lose either the range or the nanoseconds of an INT96.
class ParquetReader : public BatchReader {
 public:
  ParquetReader(const InputFile& file, const FileRead& read, Misfits misfits)
      : read_(read),
        size_bytes_(file.size_bytes()),
        file_(OpenParquetFile(file)),
        footer_(file_->metadata()),
        leaves_(*footer_->schema(), ClockOf(*footer_, *read.layout, misfits)),
        columns_(read, FieldMatch::kByName) {
    const parquet::schema::GroupNode& root = *footer_->schema()->group_node();
    std::vector<std::string> names;
    names.reserve(root.field_count());
    for (int i = 0; i < root.field_count(); ++i) names.push_back(root.field(i)->name());
    const FieldMatch match = IsTrueProperty(read.layout->properties, "parquet.column.index.access")
                                 ? FieldMatch::kByPosition
                                 : FieldMatch::kByName;
    for (std::size_t i = 0; i < read.columns.size(); ++i) {
      if (const auto found = FindStoredColumn(names, read.columns[i], match)) {
        fields_.push_back(leaves_.FieldOf(*root.field(static_cast<int>(*found)), {}));
        CheckTimeIsText(fields_.back(), read.columns[i].column);
        columns_.Add(i, fields_.back().type);
      }
    }
  }

  Batch Next() override {
    while (rows_left_ <= 0) {
      if (!StartNextRowGroup()) return nullptr;
    }
    const std::int64_t rows = std::min(rows_left_, columns_.NextBatchRows());
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      ColumnBuilder& column = columns_.builders()[i];
      if (fields_[i].children.empty()) {
        fields_[i].leaves[0]->AppendEntries(rows, column);
      } else {
        for (std::int64_t row = 0; row < rows; ++row) fields_[i].AppendValue(column);
      }
    }
    rows_left_ -= rows;
    if (rows_left_ == 0 && leaves_.HasEntriesLeft()) {
      throw parquet::ParquetException("a column has more rows than its row group");
    }
    return columns_.Finish(rows);
  }

 private:
  // As any other type, the text would be NULL.
  static void CheckTimeIsText(const ParquetField& field, const Column& wanted) {
    if (field.meaning == nullptr || !field.meaning->is_time() || wanted.type.IsText()) return;
    throw Error(
        {.place = "column " + wanted.name,
         .cause = "the file holds a time of day, which cannot be read as " + wanted.type.ToString(),
         .fix = "declare the column as string"});
  }

  bool StartNextRowGroup() {
    while (next_group_ < footer_->num_row_groups()) {
      const auto group = footer_->RowGroup(next_group_++);
      if (group->num_rows() <= 0) continue;
      const std::int64_t start =
          std::clamp<std::int64_t>(group->ColumnChunk(0)->data_page_offset(), 0, size_bytes_ - 1);
      if (start < read_.begin_byte || start >= read_.end_byte) continue;
      group_ = file_->RowGroup(next_group_ - 1);
      leaves_.StartRowGroup(*group_);
      rows_left_ = group->num_rows();
      return true;
    }
    return false;
  }

  const FileRead& read_;
  std::int64_t size_bytes_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::shared_ptr<parquet::RowGroupReader> group_;
  ParquetFields leaves_;
  StoredColumns columns_;
  std::vector<ParquetField> fields_;
  int next_group_ = 0;
  std::int64_t rows_left_ = 0;
};

}  // namespace

std::unique_ptr<parquet::ParquetFileReader> OpenParquetFile(const InputFile& file) {
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();  // A page at a time, however large the row group.
  properties.set_buffer_size(64 << 10);
  properties.set_page_checksum_verification(true);
  auto reader = parquet::ParquetFileReader::Open(std::make_shared<ParquetInput>(file), properties);
  const Int128 rows = RowsInGroups(*reader->metadata());
  // Some writers leave the footer's own count at 0.
  const std::int64_t counted = reader->metadata()->num_rows();
  if (rows > INT64_MAX || (rows != counted && counted != 0)) {
    throw parquet::ParquetException("its row counts disagree");
  }
  return reader;
}

std::optional<std::string> FooterNote(const parquet::FileMetaData& footer, std::string_view key) {
  const auto& notes = footer.key_value_metadata();
  if (!notes || !notes->Contains(key)) return std::nullopt;
  return *notes->Get(key);
}

std::unique_ptr<BatchReader> OpenParquetReader(const InputFile& file, const FileRead& read,
                                               Misfits misfits) {
  return std::make_unique<ParquetReader>(file, read, misfits);
}

Schema ParquetSchemaOf(const InputFile& file, UnreadableColumns* unreadable) {
  const auto footer = OpenParquetFile(file)->metadata();
  const parquet::schema::GroupNode& root = *footer->schema()->group_node();
  ParquetFields fields(*footer->schema(), {});
  Schema schema;
  for (int i = 0; i < root.field_count(); ++i) {
    AddStoredColumn(schema, root.field(i)->name(), unreadable,
                    [&] { return fields.FieldOf(*root.field(i), {}).DeclaredType(); });
  }
  return schema;
}

std::int64_t CountParquetRows(const InputFile& file) {
  return static_cast<std::int64_t>(RowsInGroups(*OpenParquetFile(file)->metadata()));
}

}  // namespace forage
