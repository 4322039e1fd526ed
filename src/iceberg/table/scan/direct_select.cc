#include "iceberg/table/scan/direct_select.h"

#include <arrow/array/data.h>
#include <fmt/format.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "base/text.h"
#include "engine/direct_parquet.h"
#include "formats/parquet/parquet_by_id.h"
#include "hiveql/functions/narrow.h"
#include "hiveql/functions/native.h"
#include "types/time_zone.h"

// DuckDB finds a file's columns by name. So files are grouped by the names and the types under
// which they hold the wanted fields, and each group gets a SELECT of its own.
namespace forage::iceberg {
namespace {

// Each group adds to DuckDB's time to plan.
constexpr std::size_t kFileGroupsMax = 32;

// How a file gives one column.
struct ColumnSource {
  std::string sql;  // Empty if all of the file's rows have one value.
  std::string stored_name;
  std::string stored_type;

  auto operator<=>(const ColumnSource&) const = default;
};

struct FileShape {
  bool has_deletes = false;
  std::vector<ColumnSource> columns;

  auto operator<=>(const FileShape&) const = default;
};

bool AreAllAfter(const parquet::FileMetaData& footer, int column, Timestamp instant) {
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto range = std::static_pointer_cast<parquet::Int64Statistics>(
        footer.RowGroup(group)->ColumnChunk(column)->statistics());
    if (!range) return false;
    if (range->HasMinMax() ? Int128{range->min()} * 1000 <= instant.ToNanos()
                           : range->num_values() > 0) {
      return false;
    }
  }
  return true;
}

// The type that the field had when the file was written, if a cast gives today's.
HiveType TypeBeforePromotion(const parquet::ColumnDescriptor& stored, const HiveType& type) {
  const parquet::Type::type physical = stored.physical_type();
  if (type.kind == TypeKind::kBigInt && physical == parquet::Type::INT32) return {TypeKind::kInt};
  if (type.kind == TypeKind::kDouble && physical == parquet::Type::FLOAT) return {TypeKind::kFloat};
  if (type.kind == TypeKind::kDecimal && stored.type_precision() > 0) {
    return HiveType::Decimal(std::min(stored.type_precision(), type.precision), type.scale);
  }
  return type;
}

class DirectPlanner {
 public:
  explicit DirectPlanner(const DirectRequest& request)
      : request_(request),
        zone_(TimeZone::Find(request.timezone).value().WithEarlyHistory()),
        last_clock_change_(zone_.LastChange()) {}

  std::optional<DirectSelect> Plan() const {
    std::vector<std::optional<FileShape>> shapes(request_.tasks.size());
    std::atomic<bool> has_failed = false;
    ParallelFor(shapes.size(), CoreCount(), [&](std::size_t i) {
      ThrowIfCancelled();
      if (!has_failed) shapes[i] = ShapeOf(request_.tasks[i], request_.machine_paths[i]);
      if (!shapes[i]) has_failed = true;
    });
    if (has_failed) return std::nullopt;
    std::map<FileShape, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < shapes.size(); ++i) groups[std::move(*shapes[i])].push_back(i);
    if (groups.size() > kFileGroupsMax) return std::nullopt;

    DirectSelect select;
    std::map<std::size_t, std::string> by_first_task;
    for (const auto& [shape, tasks] : groups) {
      std::string& sql = by_first_task[tasks.front()] = GroupSql(shape, tasks);
      for (const ColumnSource& column : shape.columns)
        select.stored_columns.push_back(column.stored_name);
      if (!shape.has_deletes) continue;
      sql += fmt::format(" WHERE {}({}::BIGINT + {}, {})", request_.filter_name,
                         engine::kFileIndexColumn, select.filtered_tasks.size(),
                         engine::kRowNumberColumn);
      std::ranges::copy(tasks, std::back_inserter(select.filtered_tasks));
    }
    for (const auto& [first, sql] : by_first_task) {
      select.sql += (select.sql.empty() ? "" : " UNION ALL ") + sql;
    }
    return select;
  }

 private:
  const Field& FieldAt(std::size_t used) const {
    return request_.schema.fields[request_.scan.used_columns[used]];
  }

  FieldById Bind(std::size_t used, const FileTask& task) const {
    return request_.binder.Bind(FieldAt(used), task.file, request_.timezone);
  }

  std::optional<FileShape> ShapeOf(const FileTask& task, const std::string& path) const {
    const auto footer = engine::FooterForDuckDb(path);
    if (!footer || !(request_.binder.HasNameMapping() || HasFieldIds(*footer))) return std::nullopt;
    FileShape shape{.has_deletes = !task.deletes.empty()};
    for (std::size_t used = 0; used < request_.scan.used_columns.size(); ++used) {
      std::optional<ColumnSource> source = SourceOf(*footer, FieldAt(used).type, Bind(used, task));
      if (!source) return std::nullopt;
      shape.columns.push_back(std::move(*source));
    }
    return shape;
  }

  std::optional<ColumnSource> SourceOf(const parquet::FileMetaData& footer, const Type& type,
                                       const FieldById& wanted) const {
    const parquet::schema::Node* node = FindFieldById(*footer.schema()->group_node(), wanted);
    if (type.kind >= Kind::kStruct || type.HasNanos()) return std::nullopt;
    if (node == nullptr) {
      if (wanted.append_missing && wanted.type.kind == TypeKind::kBinary) return std::nullopt;
      return ColumnSource();
    }
    const parquet::ColumnDescriptor* stored = engine::FindOnlyColumn(footer, node->name());
    if (stored == nullptr || wanted.is_uuid) return std::nullopt;
    ColumnSource source = {"stored." + hiveql::QuoteIdentifier(node->name()), node->name(),
                           fmt::format("{} {}", static_cast<int>(stored->physical_type()),
                                       stored->logical_type()->ToString())};
    if (type.IsTimestamp()) {
      if (!engine::HoldsMicroseconds(footer, *stored)) return std::nullopt;
      source.sql = TimestampSql(footer, *stored, type, source.sql);
      return source;
    }
    const HiveType former = TypeBeforePromotion(*stored, wanted.type);
    if (!engine::HoldsType(*stored, former)) return std::nullopt;
    if (former != wanted.type) source.sql += "::" + hiveql::DuckDbTypeName(wanted.type);
    return source;
  }

  std::string TimestampSql(const parquet::FileMetaData& footer,
                           const parquet::ColumnDescriptor& stored, const Type& type,
                           const std::string& name) const {
    const bool is_int96 = stored.physical_type() == parquet::Type::INT96;
    const std::string micros = fmt::format("epoch_us({})", name);
    if (!type.IsInstant()) {
      const bool is_plain =
          is_int96 || !static_cast<const parquet::TimestampLogicalType&>(*stored.logical_type())
                           .is_adjusted_to_utc();
      return is_plain ? name : fmt::format("make_timestamp({})", micros);
    }
    const int column = footer.schema()->ColumnIndex(*stored.schema_node());
    if (!is_int96 && AreAllAfter(footer, column, last_clock_change_)) {
      const std::int64_t offset = zone_.OffsetSecondsAt({last_clock_change_.seconds + 1});
      return fmt::format("make_timestamp({} + {})", micros, offset * 1'000'000);
    }
    const HiveType number{TypeKind::kBigInt};
    return fmt::format("make_timestamp({})",
                       hiveql::CallNative("local_micros", {{micros, number}}, number).sql);
  }

  // For a column that the files lack.
  std::string MissingSql(std::size_t used, const std::vector<std::size_t>& tasks) const {
    ColumnBuilder values(ToHiveType(FieldAt(used).type));
    for (const std::size_t task : tasks) {
      const ValueAppender append = Bind(used, request_.tasks[task]).append_missing;
      append ? append(values) : values.AppendNull();
    }
    std::string sql = engine::PerFileSql(values);
    if (values.type().kind != TypeKind::kTimestamp) return sql;
    const hiveql::Typed micros =
        hiveql::CallNative("micros_below", {{sql, values.type()}}, {TypeKind::kBigInt});
    return fmt::format("make_timestamp({})", micros.sql);
  }

  std::string GroupSql(const FileShape& shape, const std::vector<std::size_t>& tasks) const {
    std::vector<std::string> values;
    for (std::size_t used = 0; used < shape.columns.size(); ++used) {
      const std::string& sql = shape.columns[used].sql;
      values.push_back(sql.empty() ? MissingSql(used, tasks) : sql);
    }
    std::vector<std::string> paths;
    std::vector<std::string> names;
    for (const std::size_t task : tasks) {
      paths.push_back(request_.machine_paths[task]);
      names.push_back(request_.tasks[task].file.path);
    }
    return engine::ReadParquetSql(request_.scan, values, paths, names);
  }

  const DirectRequest& request_;
  TimeZone zone_;
  Timestamp last_clock_change_;
};

}  // namespace

std::optional<DirectSelect> SelectDirectly(const DirectRequest& request) {
  return DirectPlanner(request).Plan();
}

}  // namespace forage::iceberg
