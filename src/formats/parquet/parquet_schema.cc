#include "formats/parquet/parquet_schema.h"

#include <mutex>

#include "types/value_parse.h"

namespace forage {
namespace {

parquet::schema::NodePtr ParquetNode(const std::string& name, const HiveType& type,
                                     parquet::Repetition::type repetition, TimestampLayout layout) {
  using parquet::LogicalType;
  using parquet::Repetition;
  using parquet::Type;
  using parquet::schema::GroupNode;
  const auto leaf = [&](Type::type physical, std::shared_ptr<const LogicalType> logical = nullptr,
                        int length = -1) {
    return parquet::schema::PrimitiveNode::Make(name, repetition, std::move(logical), physical,
                                                length);
  };
  const auto child = [&](const std::string& child_name, std::size_t index) {
    const bool is_key = type.kind == TypeKind::kMap && index == 0;
    return ParquetNode(child_name, type.children[index],
                       is_key ? Repetition::REQUIRED : Repetition::OPTIONAL, layout);
  };
  switch (type.kind) {
    case TypeKind::kBoolean:
      return leaf(Type::BOOLEAN);
    case TypeKind::kTinyInt:
      return leaf(Type::INT32, LogicalType::Int(8, true));
    case TypeKind::kSmallInt:
      return leaf(Type::INT32, LogicalType::Int(16, true));
    case TypeKind::kInt:
      return leaf(Type::INT32);
    case TypeKind::kBigInt:
      return leaf(Type::INT64);
    case TypeKind::kFloat:
      return leaf(Type::FLOAT);
    case TypeKind::kDouble:
      return leaf(Type::DOUBLE);
    case TypeKind::kDecimal:
      return leaf(Type::FIXED_LEN_BYTE_ARRAY, LogicalType::Decimal(type.precision, type.scale),
                  ParquetDecimalBytes(type.precision));
    case TypeKind::kBinary:
      return leaf(Type::BYTE_ARRAY);
    case TypeKind::kDate:
      return leaf(Type::INT32, LogicalType::Date());
    case TypeKind::kTimestamp:
      if (layout == TimestampLayout::kInt96) return leaf(Type::INT96);
      return leaf(Type::INT64, LogicalType::Timestamp(/*is_adjusted_to_utc=*/false,
                                                      layout == TimestampLayout::kInt64Nanos
                                                          ? LogicalType::TimeUnit::NANOS
                                                          : LogicalType::TimeUnit::MICROS));
    case TypeKind::kArray:
      return GroupNode::Make(name, repetition,
                             {GroupNode::Make("list", Repetition::REPEATED, {child("element", 0)})},
                             LogicalType::List());
    case TypeKind::kMap:
      return GroupNode::Make(name, repetition,
                             {GroupNode::Make("key_value", Repetition::REPEATED,
                                              {child("key", 0), child("value", 1)})},
                             LogicalType::Map());
    case TypeKind::kStruct: {
      parquet::schema::NodeVector fields;
      for (std::size_t i = 0; i < type.children.size(); ++i) {
        fields.push_back(child(type.field_names[i], i));
      }
      return GroupNode::Make(name, repetition, fields);
    }
    default:
      return leaf(Type::BYTE_ARRAY, LogicalType::String());
  }
}

}  // namespace

int ParquetDecimalBytes(int precision) {
  int bytes = 1;
  while (bytes < 16 && PowerOfTen(precision) > Int128{1} << (8 * bytes - 1)) ++bytes;
  return bytes;
}

std::shared_ptr<const parquet::SchemaDescriptor> DescribeSchema(
    const parquet::schema::NodeVector& fields) {
  const auto schema = std::make_shared<parquet::SchemaDescriptor>();
  schema->Init(
      parquet::schema::GroupNode::Make("hive_schema", parquet::Repetition::REQUIRED, fields));
  return schema;
}

// A write's many files mostly have one schema, which costs more to prepare than a small file does.
std::shared_ptr<const parquet::SchemaDescriptor> FileSchemaOf(
    const Schema& schema, const std::vector<TimestampLayout>& layouts) {
  struct Prepared {
    Schema schema;
    std::vector<TimestampLayout> layouts;
    std::shared_ptr<const parquet::SchemaDescriptor> stored;
  };
  static std::mutex mutex;
  static Prepared last;
  const std::lock_guard lock(mutex);
  if (last.stored && last.schema == schema && last.layouts == layouts) return last.stored;
  parquet::schema::NodeVector fields;
  for (std::size_t i = 0; i < schema.size(); ++i) {
    fields.push_back(
        ParquetNode(schema[i].name, schema[i].type, parquet::Repetition::OPTIONAL, layouts[i]));
  }
  last = {schema, layouts, DescribeSchema(fields)};
  return last.stored;
}

}  // namespace forage
