#include "formats/parquet/parquet_footer.h"

#include "base/error.h"
#include "formats/parquet/thrift_writer.h"

namespace forage {
namespace {

template <typename TimeType>
void WriteTimeType(const parquet::LogicalType& type, int id, ThriftWriter& out) {
  const auto& time = static_cast<const TimeType&>(type);
  out.Struct(id, [&] {
    out.Boolean(1, time.is_adjusted_to_utc());
    out.Struct(2, [&] { out.EmptyStruct(time.time_unit()); });
  });
}

void WriteLogicalType(const parquet::LogicalType& type, ThriftWriter& out) {
  using Kind = parquet::LogicalType::Type;
  switch (type.type()) {
    case Kind::STRING:
      return out.EmptyStruct(1);
    case Kind::MAP:
      return out.EmptyStruct(2);
    case Kind::LIST:
      return out.EmptyStruct(3);
    case Kind::DECIMAL:
      return out.Struct(5, [&] {
        const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(type);
        out.Int32(1, decimal.scale());
        out.Int32(2, decimal.precision());
      });
    case Kind::DATE:
      return out.EmptyStruct(6);
    case Kind::TIME:
      return WriteTimeType<parquet::TimeLogicalType>(type, 7, out);
    case Kind::TIMESTAMP:
      return WriteTimeType<parquet::TimestampLogicalType>(type, 8, out);
    case Kind::INT:
      return out.Struct(10, [&] {
        const auto& integer = static_cast<const parquet::IntLogicalType&>(type);
        out.Int8(1, integer.bit_width());
        out.Boolean(2, integer.is_signed());
      });
    case Kind::UUID:
      return out.EmptyStruct(14);
    default:
      throw Error({.cause = "Parquet's type " + type.ToString() + " cannot be written"});
  }
}

// The node and all below it. Returns their number.
std::size_t WriteSchemaElements(const parquet::schema::Node& node, ThriftWriter& out) {
  const auto* leaf = dynamic_cast<const parquet::schema::PrimitiveNode*>(&node);
  const auto* group = dynamic_cast<const parquet::schema::GroupNode*>(&node);
  out.StructItem([&] {
    if (leaf != nullptr) {
      out.Int32(1, leaf->physical_type());
      if (leaf->physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY)
        out.Int32(2, leaf->type_length());
    }
    out.Int32(3, node.repetition());
    out.Bytes(4, node.name());
    if (group != nullptr) out.Int32(5, group->field_count());
    // libparquet's list has NONE before the format's own values.
    if (node.converted_type() != parquet::ConvertedType::NONE)
      out.Int32(6, node.converted_type() - 1);
    if (leaf != nullptr && leaf->decimal_metadata().isset) {
      out.Int32(7, leaf->decimal_metadata().scale);
      out.Int32(8, leaf->decimal_metadata().precision);
    }
    if (node.field_id() >= 0) out.Int32(9, node.field_id());
    if (!node.logical_type()->is_none())
      out.Struct(10, [&] { WriteLogicalType(*node.logical_type(), out); });
  });
  std::size_t count = 1;
  for (int i = 0; group != nullptr && i < group->field_count(); ++i)
    count += WriteSchemaElements(*group->field(i), out);
  return count;
}

int StoredCodecNumber(parquet::Compression::type codec) {
  switch (codec) {
    case parquet::Compression::SNAPPY:
      return 1;
    case parquet::Compression::GZIP:
      return 2;
    case parquet::Compression::ZSTD:
      return 6;
    default:
      return 0;
  }
}

void WriteChunkStatistics(const ChunkSummary& chunk, const parquet::ColumnDescriptor& leaf,
                          ThriftWriter& out) {
  // Old readers know only the first two fields, and compare them as signed.
  if (chunk.range && leaf.sort_order() == parquet::SortOrder::SIGNED) {
    out.Bytes(1, chunk.range->second);
    out.Bytes(2, chunk.range->first);
  }
  out.Int64(3, chunk.nulls.value_or(0));
  if (!chunk.range) return;
  out.Bytes(5, chunk.range->second);
  out.Bytes(6, chunk.range->first);
  out.Boolean(7, true);  // Both are values of the column, and not cut short.
  out.Boolean(8, true);
}

}  // namespace

ParquetFileSchema::ParquetFileSchema(const parquet::schema::NodeVector& fields) {
  leaves.Init(
      parquet::schema::GroupNode::Make("hive_schema", parquet::Repetition::REQUIRED, fields));
  ThriftWriter out(elements);
  element_count = WriteSchemaElements(*leaves.schema_root(), out);
  for (int i = 0; i < leaves.num_columns(); ++i)
    paths.push_back(leaves.Column(i)->path()->ToDotVector());
}

void ParquetFooter::AddRowGroup(std::int64_t rows, std::int64_t offset,
                                std::span<const ChunkSummary> chunks) {
  ThriftWriter out(groups_);
  std::int64_t end = offset;
  std::int64_t uncompressed_bytes = 0;
  const auto write_chunk = [&](int index) {
    const ChunkSummary& chunk = chunks[index];
    const parquet::ColumnDescriptor& leaf = *schema_.leaves.Column(index);
    out.Int32(1, leaf.physical_type());
    // Readers filter by the dictionary when this list lacks PLAIN.
    out.List(2, ThriftWriter::kInt32, 2);
    out.IntegerItem(kRleEncoding);
    out.IntegerItem(chunk.dictionary_bytes > 0 ? kDictionaryEncoding : kPlainEncoding);
    out.List(3, ThriftWriter::kBytes, schema_.paths[index].size());
    for (const std::string& name : schema_.paths[index]) out.BytesItem(name);
    out.Int32(4, StoredCodecNumber(codec_));
    out.Int64(5, chunk.entries);
    out.Int64(6, chunk.uncompressed_bytes);
    out.Int64(7, chunk.stored_bytes);
    out.Int64(9, end + chunk.dictionary_bytes);
    if (chunk.dictionary_bytes > 0) out.Int64(11, end);
    if (chunk.nulls) out.Struct(12, [&] { WriteChunkStatistics(chunk, leaf, out); });
    end += chunk.stored_bytes;
    uncompressed_bytes += chunk.uncompressed_bytes;
  };
  out.StructItem([&] {
    out.List(1, ThriftWriter::kStruct, chunks.size());
    for (int index = 0; index < std::ssize(chunks); ++index) {
      out.StructItem([&] {
        out.Int64(2, 0);  // The format requires this offset, and says to leave it 0.
        out.Struct(3, [&] { write_chunk(index); });
      });
    }
    out.Int64(2, uncompressed_bytes);
    out.Int64(3, rows);
    out.Int64(5, offset);
    out.Int64(6, end - offset);
  });
  ++group_count_;
  rows_ += rows;
}

ByteBuffer ParquetFooter::Finish(const Properties& notes, std::string_view created_by) const {
  ByteBuffer footer;
  ThriftWriter out(footer);
  out.StructItem([&] {
    out.Int32(1, 1);
    out.List(2, ThriftWriter::kStruct, schema_.element_count);
    out.ReadyItems(schema_.elements.view());
    out.Int64(3, rows_);
    out.List(4, ThriftWriter::kStruct, group_count_);
    out.ReadyItems(groups_.view());
    out.List(5, ThriftWriter::kStruct, notes.size());
    for (const auto& note : notes) {
      out.StructItem([&] {
        out.Bytes(1, note.first);
        out.Bytes(2, note.second);
      });
    }
    out.Bytes(6, created_by);
    // Each column's statistics follow the order of its type.
    out.List(7, ThriftWriter::kStruct, schema_.paths.size());
    for (std::size_t i = 0; i < schema_.paths.size(); ++i)
      out.StructItem([&] { out.EmptyStruct(1); });
  });
  return footer;
}

}  // namespace forage
