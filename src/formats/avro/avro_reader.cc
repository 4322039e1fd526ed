#include "formats/avro/avro_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "formats/avro/avro_blocks.h"
#include "formats/avro/avro_decoder.h"
#include "formats/avro/avro_format.h"
#include "formats/read/conversion.h"

namespace forage::avro {
namespace {

NodePtr ReaderSchemaIn(const Properties& properties) {
  const auto text = FindProperty(properties, kSchemaLiteralProperty);
  return text && *text != "none" ? ParseSchema(*text) : nullptr;
}

bool HasDefaultSymbol(const Node& type) {
  return type.default_symbol ||
         std::ranges::any_of(type.children, [](auto& child) { return HasDefaultSymbol(*child); }) ||
         std::ranges::any_of(type.fields,
                             [](auto& field) { return HasDefaultSymbol(*field.type); });
}

class FileReader : public BatchReader {
 public:
  FileReader(const InputFile& file, const FileRead& read, Misfits misfits)
      : blocks_(file, read.begin_byte, read.end_byte),
        writer_(blocks_.header().ParsedSchema()),
        reader_(ReaderSchemaIn(read.layout->properties)),
        decoder_(TimeRules::Of(blocks_.header().metadata, read.layout->timezone,
                               IsTrueProperty(read.layout->properties, kProlepticDefault)),
                 misfits),
        columns_(read, FieldMatch::kByName),
        counts_from_start_(read.begin_byte == 0) {
    const Node& writer = RecordIn(*writer_);
    const Node* reader = reader_ ? &RecordIn(*reader_) : nullptr;
    HiveType stored{TypeKind::kStruct};
    for (const WantedColumn& wanted : read.columns) {
      stored.field_names.push_back(wanted.column.name);
      stored.children.push_back(wanted.column.type);
    }
    plan_ = ResolveRecord(writer, reader, MatchFields(writer, reader, stored),
                          {.adapts_types = true}, stored);
    for (std::size_t i = 0; i < stored.children.size(); ++i) columns_.Add(i, stored.children[i]);
  }

  Batch Next() override {
    constexpr std::size_t kBatchBytesMax = 16 << 20;
    const std::int64_t rows_max = columns_.NextBatchRows();
    std::int64_t rows = 0;
    std::size_t bytes = 0;
    while (rows < rows_max && bytes < kBatchBytesMax && (records_left_ > 0 || NextBlock())) {
      const std::int64_t count = std::min(records_left_, rows_max - rows);
      bytes += records_.rest().size();
      DecodeRecords(count);  // Also for no columns, as only that checks the block's count.
      bytes -= records_.rest().size();
      records_left_ -= count;
      rows += count;
    }
    return rows > 0 ? columns_.Finish(rows) : nullptr;
  }

 private:
  bool NextBlock() {
    while (records_left_ == 0) {
      if (!records_.AtEnd()) ThrowDamaged();
      const std::optional<Block> block = blocks_.Next();
      if (!block) return false;
      records_ = blocks_.Records(*block);
      records_left_ = block->records;
    }
    return true;
  }

  void DecodeRecords(std::int64_t count) {
    const std::span<ColumnBuilder> builders = columns_.builders();
    try {
      for (; count > 0; --count, ++rows_read_) {
        if (records_.Branch(*writer_).kind != Kind::kRecord)
          throw Error({.cause = "the whole record is null"});
        decoder_.Decode(plan_, records_, builders);
      }
    } catch (const Error& error) {
      error.ThrowAt(counts_from_start_
                        ? "row " + WithThousands(rows_read_ + 1)
                        : fmt::format("the block that ends at byte {}", blocks_.position()));
    }
  }

  BlockReader blocks_;
  NodePtr writer_;
  NodePtr reader_;
  Step plan_;
  RecordDecoder decoder_;
  StoredColumns columns_;
  Decoder records_{""};
  std::int64_t records_left_ = 0;  // In the block.
  std::int64_t rows_read_ = 0;
  const bool counts_from_start_;
};

}  // namespace

Schema SchemaOfFile(const InputFile& file, UnreadableColumns* unreadable) {
  const NodePtr schema = BlockReader(file).header().ParsedSchema();
  Schema columns;
  for (const Field& field : RecordIn(*schema).fields) {
    AddStoredColumn(columns, field.name, unreadable,
                    [&] { return HiveTypeOf(*field.type, Mapping::kSpecification); });
  }
  return columns;
}

std::vector<bool> ColumnsReadAsStored(const InputFile& file, const Schema& columns,
                                      const Properties& properties) {
  const NodePtr schema = BlockReader(file).header().ParsedSchema();
  const Node& writer = RecordIn(*schema);
  const NodePtr stated = ReaderSchemaIn(properties);
  const Node* reader = stated ? &RecordIn(*stated) : nullptr;
  const HiveType names{.kind = TypeKind::kStruct, .field_names = ColumnNames(columns)};
  const FieldSources sources = MatchFields(writer, reader, names);
  const FieldSources declared = MatchFields(reader != nullptr ? *reader : writer, nullptr, names);
  std::vector<bool> as_stored(columns.size(), true);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!sources[i]) continue;
    const Node& type = *writer.fields[*sources[i]].type;
    if (reader == nullptr || !declared[i]) {
      as_stored[i] = HiveTypeOf(type, Mapping::kSpecification) == columns[i].type;
    } else {
      const Node& shown = *reader->fields[*declared[i]].type;
      as_stored[i] = IsEncodedAlike(type, shown) ||
                     (HiveTypeOf(type, Mapping::kSpecification) == columns[i].type &&
                      !HasDefaultSymbol(shown));
    }
  }
  return as_stored;
}

std::int64_t CountRecords(const InputFile& file) {
  constexpr std::int64_t kSampleBytes = 1 << 20;
  BlockReader blocks(file);
  const std::int64_t start = blocks.position();
  double records = 0;
  while (const std::optional<Block> block = blocks.Next()) {
    records += static_cast<double>(block->records);
    if (blocks.position() - start < kSampleBytes) continue;
    records *= static_cast<double>(file.size_bytes() - start) /
               static_cast<double>(blocks.position() - start);
    break;
  }
  return static_cast<std::int64_t>(std::min(records, 1e15));  // A damaged file may say anything.
}

std::unique_ptr<BatchReader> OpenFile(const InputFile& file, const FileRead& read,
                                      Misfits misfits) {
  return std::make_unique<FileReader>(file, read, misfits);
}

}  // namespace forage::avro
