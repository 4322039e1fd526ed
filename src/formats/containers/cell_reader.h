#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string_view>
#include <vector>

#include "formats/containers/container_codecs.h"
#include "formats/containers/container_input.h"

namespace forage {

// A range of a container, and the cells that are wanted of each row.
struct CellRead {
  const InputFile& file;
  const ContainerHeader& header;
  std::vector<std::size_t> positions;  // Ascending, and below the header's cell_count.
  std::int64_t begin_byte = 0;
  std::int64_t end_byte = std::numeric_limits<std::int64_t>::max();
};

// Gives a container's rows, column by column. Cells that are not wanted are not decompressed.
class CellReader {
 public:
  // The file and the header must outlive the reader.
  static std::unique_ptr<CellReader> Open(const CellRead& read);
  virtual ~CellReader() = default;

  // Reads up to `rows_max` rows and returns their number, which is 0 only at the end.
  std::size_t Next(std::size_t rows_max);
  // The cells of those rows, for the wanted position of this index. Valid until the next Next().
  const std::vector<std::string_view>& cells(std::size_t index) const { return cells_[index]; }

  // How far it has read in the file.
  std::int64_t offset() const { return input.offset(); }

 protected:
  explicit CellReader(const CellRead& read);

  // The cells of one position in a block. Each length is a VLong, and a negative one, ~N, repeats
  // the one before it N more times.
  struct BlockColumn {
    ByteBuffer lengths;
    ByteBuffer bytes;
  };

  // Fills `columns`, which are empty, with the next block, and returns its number of rows.
  virtual std::size_t ReadBlock() = 0;

  const ContainerHeader& header;
  const std::vector<std::size_t> positions;
  const PieceCodec codec;
  ContainerInput input;
  std::vector<BlockColumn> columns;

 private:
  struct Cursor {
    WritableInput lengths;
    WritableInput bytes;
    std::size_t length = 0;
    std::size_t repeats = 0;
  };

  std::vector<Cursor> cursors_;
  std::vector<std::vector<std::string_view>> cells_;
  std::size_t rows_left_ = 0;
};

}  // namespace forage
