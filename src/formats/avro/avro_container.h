#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "formats/avro/avro_codec.h"
#include "formats/avro/avro_coding.h"
#include "formats/storage_format.h"

// Avro's object container file: a header with the schema, and then compressed blocks of records.
namespace forage::avro {

inline constexpr std::string_view kMagic("Obj\x01", 4);
inline constexpr std::size_t kSyncMarkerBytes = 16;
inline constexpr const char* kSchemaKey = "avro.schema";
inline constexpr const char* kCodecKey = "avro.codec";

struct Block {
  std::int64_t records = 0;
  std::string_view packed;  // As the file has it.
};

struct Header {
  static Header Read(Decoder& file);
  // With a random marker.
  static Header New(Properties metadata);

  NodePtr ParsedSchema() const;
  Codec BlockCodec() const;

  Block ReadBlock(Decoder& file) const;
  void Write(Encoder& file) const;
  void WriteBlock(const Block& block, Encoder& file) const;

  Properties metadata;
  std::string sync_marker;
};

// The two classes below are for files that fit in memory.

class ContainerReader {
 public:
  // The bytes must outlive it.
  explicit ContainerReader(std::string_view file)
      : file_(file), header_(Header::Read(file_)), schema_(header_.ParsedSchema()) {}

  const Properties& header() const { return header_.metadata; }
  const Node& schema() const { return *schema_; }

  // Calls `take` for each record, which must consume it. Call it once.
  void ReadRecords(const std::function<void(Decoder&)>& take);

 private:
  Decoder file_;
  Header header_;
  NodePtr schema_;
};

// Compresses with deflate, which every reader has.
class ContainerWriter {
 public:
  ContainerWriter(const std::string& schema_json, Properties header);

  // Encode a record here, and then call EndRecord().
  Encoder& record() { return block_; }
  void EndRecord();
  // The whole file.
  std::string Finish();

 private:
  void EndBlock();

  Header header_;
  Encoder file_;
  Encoder block_;
  std::int64_t block_records_ = 0;
};

}  // namespace forage::avro
