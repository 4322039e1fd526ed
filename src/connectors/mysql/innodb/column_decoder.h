#pragma once

#include <cstdint>
#include <memory>

#include "connectors/mysql/innodb/off_page.h"
#include "connectors/mysql/innodb/packed_moments.h"
#include "connectors/mysql/innodb/stored_column.h"
#include "types/column_builder.h"

namespace forage::innodb {

// One column's cells in some rows of a page.
struct ColumnCells {
  const Cell* first = nullptr;
  std::size_t count = 0;
  std::size_t stride = 0;
};

// Turns a column's stored values into those that the plain import gives. For one thread.
class ColumnDecoder {
 public:
  // All three must outlive it.
  ColumnDecoder(const StoredColumn& stored, const ZoneOffsets& zone, OffPageReader& off_page);

  // It leaves checking UTF-8 to the caller.
  void Decode(ColumnCells cells, ColumnBuilder& out);

  std::int64_t zero_dates() const { return moments_.zero_dates(); }

 private:
  template <typename Append>
  void ForEachValue(ColumnCells cells, ColumnBuilder& out, const Append& append);
  void DecodeMoments(ColumnCells cells, ColumnBuilder& out);
  void DecodeStrings(ColumnCells cells, ColumnBuilder& out);
  void AppendText(std::string_view stored, ByteBuffer& out);
  void AppendMembers(std::uint64_t value, ByteBuffer& out);

  const StoredColumn& stored_;
  const ZoneOffsets& zone_;
  OffPageReader& off_page_;
  std::shared_ptr<mysql::Charset> charset_;  // Null where the bytes stay as they are.
  MomentDecoder moments_;
};

}  // namespace forage::innodb
