#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "formats/row_encoder.h"

namespace forage {

// An encoder that changes the bytes of each row of another.
class RowRewriter : public RowEncoder {
 public:
  explicit RowRewriter(std::unique_ptr<RowEncoder> inner) : inner_(std::move(inner)) {}

  void Encode(std::span<const ColumnView> columns, std::int64_t row, ByteBuffer& out) final {
    rows_.Truncate(0);
    inner_->Encode(columns, row, rows_);
    Rewrite(rows_.view(), columns, row, out);
  }

  void EncodeRows(std::span<const ColumnView> columns, std::int64_t begin, std::int64_t end,
                  ByteBuffer& out, std::vector<std::size_t>& ends) final {
    rows_.Truncate(0);
    row_ends_.clear();
    try {
      inner_->EncodeRows(columns, begin, end, rows_, row_ends_);
    } catch (const Error&) {
      // Row by row it fails again, and leaves `ends` at the row that is refused.
      return RowEncoder::EncodeRows(columns, begin, end, out, ends);
    }
    std::size_t start = 0;
    for (const std::size_t row_end : row_ends_) {
      Rewrite(rows_.view().substr(start, row_end - start), columns, begin++, out);
      ends.push_back(out.size());
      start = row_end;
    }
  }

 private:
  virtual void Rewrite(std::string_view encoded, std::span<const ColumnView> columns,
                       std::int64_t row, ByteBuffer& out) = 0;

  std::unique_ptr<RowEncoder> inner_;
  ByteBuffer rows_;
  std::vector<std::size_t> row_ends_;
};

}  // namespace forage
