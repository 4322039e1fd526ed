#include "formats/avro/avro_container.h"

#include <algorithm>
#include <random>
#include <utility>

#include "base/error.h"

namespace forage::avro {

Header Header::Read(Decoder& file) {
  if (!file.rest().starts_with(kMagic)) throw Error({.cause = "this is not an Avro file"});
  file.Fixed(kMagic.size());
  Header header;
  file.Items([&] {
    const std::string name(file.Bytes());
    header.metadata[name] = file.Bytes();
  });
  header.sync_marker = file.Fixed(kSyncMarkerBytes);
  return header;
}

Header Header::New(Properties metadata) {
  Header header{std::move(metadata), std::string(kSyncMarkerBytes, '\0')};
  std::random_device random;
  std::ranges::generate(header.sync_marker, std::ref(random));
  return header;
}

NodePtr Header::ParsedSchema() const {
  return ParseSchema(FindProperty(metadata, kSchemaKey).value_or(""));
}

Codec Header::BlockCodec() const {
  return CodecNamed(FindProperty(metadata, kCodecKey).value_or("null"));
}

Block Header::ReadBlock(Decoder& file) const {
  const Block block{file.Long(), file.Bytes()};
  if (file.Fixed(kSyncMarkerBytes) != sync_marker || block.records < 0) ThrowDamaged();
  return block;
}

void Header::Write(Encoder& file) const {
  file.Fixed(kMagic);
  file.Items(metadata, [&](const auto& entry) {
    file.Bytes(entry.first);
    file.Bytes(entry.second);
  });
  file.Fixed(sync_marker);
}

void Header::WriteBlock(const Block& block, Encoder& file) const {
  file.Long(block.records);
  file.Bytes(block.packed);
  file.Fixed(sync_marker);
}

void ContainerReader::ReadRecords(const std::function<void(Decoder&)>& take) {
  ByteBuffer room;
  while (!file_.AtEnd()) {
    const Block block = header_.ReadBlock(file_);
    Decoder records(Decompress(header_.BlockCodec(), block.packed, room));
    if (block.records > std::ssize(records.rest())) ThrowDamaged();
    for (std::int64_t i = 0; i < block.records; ++i) take(records);
    if (!records.AtEnd()) ThrowDamaged();
  }
}

ContainerWriter::ContainerWriter(const std::string& schema_json, Properties header) {
  header[kSchemaKey] = schema_json;
  header[kCodecKey] = CodecName(Codec::kDeflate);
  header_ = Header::New(std::move(header));
  header_.Write(file_);
}

void ContainerWriter::EndRecord() {
  constexpr std::size_t kBlockBytes = 256 << 10;
  ++block_records_;
  if (block_.bytes().size() >= kBlockBytes) EndBlock();
}

void ContainerWriter::EndBlock() {
  if (block_records_ == 0) return;
  ByteBuffer room;
  header_.WriteBlock(
      {std::exchange(block_records_, 0), Compress(Codec::kDeflate, block_.bytes(), room)}, file_);
  block_.bytes().clear();
}

std::string ContainerWriter::Finish() {
  EndBlock();
  return std::move(file_.bytes());
}

}  // namespace forage::avro
