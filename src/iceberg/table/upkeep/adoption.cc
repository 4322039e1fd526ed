#include "iceberg/table/upkeep/adoption.h"

#include <fmt/format.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/parquet/parquet_reader.h"
#include "formats/parquet/parquet_times.h"
#include "formats/read/local_clock.h"
#include "formats/read/naming_file.h"
#include "iceberg/table/write/parquet_file.h"
#include "types/arrow_form.h"
#include "types/value_parse.h"

namespace forage::iceberg {
namespace {

using parquet::schema::GroupNode;
using parquet::schema::Node;

bool IsSignedInteger(const parquet::LogicalType& logical) {
  return logical.is_none() ||
         (logical.is_int() && static_cast<const parquet::IntLogicalType&>(logical).is_signed());
}

// Readers disagree on INT96, and an instant would show in another zone than it does now.
bool IsWallClockMicros(const parquet::LogicalType& logical) {
  if (!logical.is_timestamp()) return false;
  const auto& time = static_cast<const parquet::TimestampLogicalType&>(logical);
  return !time.is_adjusted_to_utc() && time.time_unit() == parquet::LogicalType::TimeUnit::MICROS;
}

bool LeafHasType(const parquet::schema::PrimitiveNode& leaf, const Type& type) {
  const parquet::LogicalType& logical = *leaf.logical_type();
  const parquet::Type::type physical = leaf.physical_type();
  switch (type.kind) {
    case Kind::kBoolean:
      return physical == parquet::Type::BOOLEAN;
    case Kind::kInt:
      return physical == parquet::Type::INT32 && IsSignedInteger(logical);
    case Kind::kLong:
      return physical == parquet::Type::INT64 && IsSignedInteger(logical);
    case Kind::kFloat:
      return physical == parquet::Type::FLOAT;
    case Kind::kDouble:
      return physical == parquet::Type::DOUBLE;
    case Kind::kDecimal:
      return logical.is_decimal() && physical != parquet::Type::BYTE_ARRAY &&
             leaf.decimal_metadata().precision == type.precision &&
             leaf.decimal_metadata().scale == type.scale;
    case Kind::kDate:
      return logical.is_date();
    case Kind::kTimestamp:
      return IsWallClockMicros(logical);
    case Kind::kString:
      return logical.is_string();
    case Kind::kBinary:
      return physical == parquet::Type::BYTE_ARRAY && logical.is_none();
    default:
      return false;
  }
}

bool NodeHasType(const Node& node, const Type& type);

// Names are matched in their letter case. Returns the first of the group's fields that fits none.
const Node* FirstMisfit(const GroupNode& group, std::span<const Field> fields) {
  for (int i = 0; i < group.field_count(); ++i) {
    const Node& child = *group.field(i);
    const auto field = std::ranges::find(fields, child.name(), &Field::name);
    if (field == fields.end() || !NodeHasType(child, field->type)) return &child;
  }
  return nullptr;
}

bool NodeHasType(const Node& node, const Type& type) {
  if (node.field_id() >= 0 || node.is_repeated() || node.is_group() != type.IsNested())
    return false;
  if (!node.is_group())
    return LeafHasType(static_cast<const parquet::schema::PrimitiveNode&>(node), type);
  const auto& group = static_cast<const GroupNode&>(node);
  const parquet::LogicalType& logical = *node.logical_type();
  if (type.kind == Kind::kStruct) return logical.is_none() && !FirstMisfit(group, type.fields);
  // Only the standard three levels, with the standard names.
  const bool is_list = type.kind == Kind::kList;
  if (!(is_list ? logical.is_list() : logical.is_map()) || group.field_count() != 1) return false;
  const Node& level = *group.field(0);
  if (!level.is_group() || !level.is_repeated() || level.name() != (is_list ? "list" : "key_value"))
    return false;
  const auto& items = static_cast<const GroupNode&>(level);
  return std::cmp_equal(items.field_count(), type.fields.size()) &&
         !FirstMisfit(items, type.fields);
}

// Java's writers may count the days before 1582 on the Julian calendar.
bool MayHoldJulianDates(const parquet::ColumnChunkMetaData& chunk) {
  const auto dates = std::static_pointer_cast<parquet::Int32Statistics>(chunk.statistics());
  if (dates && dates->HasNullCount() && dates->null_count() == chunk.num_values()) return false;
  return !dates || !dates->HasMinMax() || dates->min() < kFirstGregorianDay;
}

std::string ObstacleInChunks(const parquet::FileMetaData& footer) {
  using Codec = arrow::Compression;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    for (int column = 0; column < footer.num_columns(); ++column) {
      const auto chunk = footer.RowGroup(group)->ColumnChunk(column);
      const Codec::type codec = chunk->compression();
      if (codec != Codec::UNCOMPRESSED && codec != Codec::SNAPPY && codec != Codec::GZIP &&
          codec != Codec::ZSTD) {
        return "has a compression that not every engine reads";
      }
      if (footer.schema()->Column(column)->logical_type()->is_date() &&
          IsJavaParquetWriter(footer.created_by()) && MayHoldJulianDates(*chunk)) {
        return "may hold dates of the Julian calendar";
      }
    }
  }
  return "";
}

// Nothing for a type whose partition values some engine does not fill in. The text is valid.
std::optional<Value> PartitionValueOf(const std::string& text, const HiveType& type) {
  if (text == kDefaultPartitionValue) return Value();
  if (type.kind == TypeKind::kString) return Value(text);
  if (type.IsInteger()) return Value(ParseBigInt(text).value());
  if (type.kind == TypeKind::kDate && ParseDate(text)) return Value(std::int64_t{*ParseDate(text)});
  return std::nullopt;
}

class Adopter {
 public:
  Adopter(const FileIo& io, const Metadata& metadata, const Table& table)
      : io_(io), metadata_(metadata), table_(table) {}

  // Each returns the obstacle, or nothing and fills in the file.

  std::string Place(const Path& path, const Partition& partition, DataFile& file) const {
    const Schema& columns = partition.columns;
    const auto is_same = [](const Column& left, const Column& right) {
      return left.name == right.name && left.type == right.type;
    };
    if (partition.format.Kind() != FileFormat::kParquet) return "is not Parquet";
    if (!table_.location.Contains(path)) return "lies outside the table's folder";
    if (path.absolute().substr(table_.location.absolute().size()).find_first_of("%#?*[{:") !=
        std::string::npos) {
      return "has a path that engines unescape in different ways";
    }
    if (std::ranges::mismatch(columns, table_.columns, is_same).in1 != columns.end() ||
        EffectiveProperties(partition.format, table_.properties)
            .contains("parquet.column.index.access")) {
      return "is read by other columns than the table's";
    }
    if (std::ranges::any_of(columns, [](const Column& column) {
          return HoldsKind(column.type, TypeKind::kChar);
        })) {
      return "holds CHAR values, which are padded as they are read";
    }
    for (std::size_t i = 0; i < partition.values.size(); ++i) {
      std::optional<Value> value =
          PartitionValueOf(partition.values[i], table_.partition_columns[i].type);
      if (!value) return "lacks its partition's value, which not every engine fills in";
      file.partition.push_back(*std::move(value));
    }
    file.path = io_.Uri(path);
    file.spec_id = metadata_.default_spec_id;
    return "";
  }

  std::string Measure(const Path& path, std::size_t column_count, DataFile& file) const {
    const std::unique_ptr<InputFile> input = io_.files().Open(path);
    const std::shared_ptr<parquet::FileMetaData> footer = OpenParquetFile(*input)->metadata();
    const TableSchema& schema = metadata_.schema();
    if (const Node* misfit = FirstMisfit(*footer->schema()->group_node(),
                                         std::span(schema.fields).first(column_count))) {
      return fmt::format("stores {} in another way than Iceberg does", Quoted(misfit->name()));
    }
    if (std::string obstacle = ObstacleInChunks(*footer); !obstacle.empty()) return obstacle;
    file.rows = footer->num_rows();
    file.size_bytes = input->size_bytes();
    file.metrics = MetricsOfFooter(*footer, schema, metadata_.properties);
    // A footer does not count NaNs, and some writers let them into the bounds.
    for (ColumnMetrics& column : file.metrics) {
      if (schema.FindField(column.field_id)->type.IsFloating())
        column.lower_bound = column.upper_bound = std::nullopt;
    }
    return "";
  }

 private:
  const FileIo& io_;
  const Metadata& metadata_;
  const Table& table_;
};

nlohmann::json MappedFields(const std::vector<Field>& fields) {
  nlohmann::json list = nlohmann::json::array();
  for (const Field& field : fields) {
    list.push_back({{"field-id", field.id}, {"names", nlohmann::json::array({field.name})}});
    if (field.type.IsNested()) list.back()["fields"] = MappedFields(field.type.fields);
  }
  return list;
}

}  // namespace

Adoption AdoptFiles(const FileIo& io, const Metadata& metadata, const ChangingTable& table,
                    const std::vector<HeldFile>& files) {
  const Adopter adopter(io, metadata, table.before);
  Adoption adoption = {std::vector<DataFile>(files.size())};
  std::vector<std::string> obstacles(files.size());
  std::atomic<bool> is_hopeless = false;
  ParallelFor(files.size(), CoreCount(), [&](std::size_t index) {
    if (is_hopeless) return;
    const Path& path = files[index].info.path;
    const Partition& partition = table.partitions[files[index].partition];
    std::string& obstacle = obstacles[index];
    obstacle = adopter.Place(path, partition, adoption.files[index]);
    if (obstacle.empty()) {
      obstacle = forage::NamingFile(path.ToString(), FileFormat::kParquet, [&] {
        return adopter.Measure(path, partition.columns.get()->size(), adoption.files[index]);
      });
    }
    if (!obstacle.empty()) is_hopeless = true;
  });
  std::set<Path> seen;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (!seen.insert(files[i].info.path).second) obstacles[i] = "belongs to two partitions";
    if (!obstacles[i].empty())
      return {.obstacle = Printable(files[i].info.path.ToString()) + ' ' + obstacles[i]};
  }
  return adoption;
}

std::string NameMappingOf(const TableSchema& schema) { return MappedFields(schema.fields).dump(); }

}  // namespace forage::iceberg
