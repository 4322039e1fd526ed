#pragma once

#include <cstdint>
#include <vector>

#include "connectors/mysql/innodb/column_decoder.h"
#include "connectors/mysql/innodb/index_tree.h"
#include "types/stream.h"

namespace forage::innodb {

// What to read from one file. It is shared by all that file's readers.
struct LeafScan {
  IndexPlace index;
  IndexShape shape;
  LeafSet leaves;
};

// The rows of the leaves among a range of pages, in the file's order.
class LeafReader : public BatchReader {
 public:
  // All must outlive it. No column is virtual.
  LeafReader(const Tablespace& space, const LeafScan& scan,
             const std::vector<StoredColumn>& columns, const ZoneOffsets& zone,
             std::uint32_t first_page, std::uint32_t end_page);

  Batch Next() override;

  // Of what has been read.
  std::uint64_t links() const { return links_; }
  std::int64_t ZeroDatesIn(std::size_t column) const { return decoders_[column].zero_dates(); }

 private:
  struct PageRows {
    std::uint32_t page;
    std::int64_t end_row;  // In the batch.
  };

  bool ReadMorePages();
  bool StartNextLeaf();
  void DecodeRows(std::size_t count);
  bool IsBatchFull(std::int64_t rows);
  void CheckText(const arrow::RecordBatch& batch, const std::vector<PageRows>& pages) const;
  [[noreturn]] void FailAtValue(const Error& error, std::uint32_t page, std::size_t column) const;

  const Tablespace& space_;
  const LeafScan& scan_;
  std::uint32_t next_page_;
  const std::uint32_t end_page_;
  const Schema schema_;
  const std::vector<std::size_t> fields_;  // The columns', each once.
  RecordParser parser_;
  OffPageReader off_page_;
  std::vector<ColumnDecoder> decoders_;
  std::vector<std::size_t> cells_;  // By column.
  BatchBuilder builder_;
  ByteBuffer buffer_;
  std::string_view unread_pages_;
  Page leaf_;
  std::size_t leaf_rows_ = 0;
  std::size_t next_row_ = 0;
  std::uint64_t links_ = 0;
};

Schema SchemaOf(const std::vector<StoredColumn>& columns);

}  // namespace forage::innodb
