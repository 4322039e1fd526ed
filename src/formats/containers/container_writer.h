#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/containers/container_codecs.h"
#include "formats/containers/container_header.h"
#include "formats/write/block_writer.h"

namespace forage {

// Writes a SequenceFile or an RCFile. It takes a row as its cells, each in the form that
// AppendWritableBinary() gives.
class ContainerWriter : public BlockWriter {
 public:
  // The files get a new sync mark, and the WritableCodecClass().
  explicit ContainerWriter(ContainerHeader header);

  std::string Header() const override;
  void AppendRows(std::span<const std::string_view> pieces, ByteBuffer& out) const override;

 private:
  class Block;

  void AppendRecords(std::string_view rows, ByteBuffer& out) const;
  void AppendSequenceBlock(Block& block, ByteBuffer& out) const;
  void AppendRowGroup(Block& block, ByteBuffer& out) const;

  ContainerHeader header_;
  PieceCodec codec_;
};

}  // namespace forage
