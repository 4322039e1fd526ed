#pragma once

#include <cstdint>
#include <forward_list>
#include <vector>

#include "base/byte_buffer.h"
#include "engine/vectors.h"

namespace forage::engine {

// Copies of values that outlive their chunk, laid out as in a vector of DuckDB's. Unlike one of
// those, it takes no more memory than its values need. The type must outlive it.
class StoredVector {
 public:
  explicit StoredVector(const HiveType& type);

  std::size_t size() const { return size_; }
  void Append(const VectorReader& from, Row row);
  // Valid until the next Append().
  VectorReader Reader() const;

 private:
  void AppendText(const VectorReader& from, Row row);

  const HiveType* type_;
  std::size_t size_ = 0;
  ByteBuffer slots_;
  std::vector<std::uint64_t> validity_;  // Empty until a value is NULL.
  std::vector<StoredVector> children_;
  std::forward_list<ByteBuffer> texts_;  // A block never grows, since slots point into it.
};

}  // namespace forage::engine
