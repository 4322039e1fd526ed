#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "formats/avro/avro_coding.h"
#include "formats/storage_format.h"

// Avro's object container file: a header with the schema, and then compressed blocks of records.
namespace forage::avro {

// Reads blocks that are plain, or compressed with deflate, Snappy, Zstandard or bzip2.
class ContainerReader {
 public:
  // The bytes must outlive it.
  explicit ContainerReader(std::string_view file);

  const Properties& header() const { return header_; }
  const Node& schema() const { return *schema_; }

  // Calls `take` for each record, which must consume it. Call it once.
  void ReadRecords(const std::function<void(Decoder&)>& take);

 private:
  std::string_view Decompress(std::string_view block);

  Decoder file_;
  Properties header_;
  NodePtr schema_;
  std::string codec_;
  std::string_view sync_marker_;
  ByteBuffer block_;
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

  Encoder file_;
  Encoder block_;
  std::int64_t block_records_ = 0;
  std::string sync_marker_;
};

}  // namespace forage::avro
