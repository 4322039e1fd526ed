#pragma once

#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/storage_format.h"

namespace forage {

// Finds from the footers of files with one schema how their merged file is to be written. It takes
// their codecs, writer's name and notes, since readers choose the time zone and the calendar by
// the last two.
class MergeSurvey {
 public:
  // The memory that libparquet takes for it.
  static std::int64_t FooterBytes(const parquet::FileMetaData& footer);

  void Add(const parquet::FileMetaData& footer);

  // The rest is for after at least one Add().
  std::shared_ptr<parquet::schema::GroupNode> schema() const { return schema_; }
  std::shared_ptr<parquet::WriterProperties> WriterProperties() const;
  std::shared_ptr<const arrow::KeyValueMetadata> Notes() const;
  // About what the merge will take.
  std::size_t memory_bytes() const;

 private:
  struct Leaf {
    std::string path;
    parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED;
    bool lacks_statistics = false;
    bool has_huge_values = false;
  };

  std::shared_ptr<parquet::schema::GroupNode> schema_;
  std::string created_by_;
  Properties notes_;
  std::vector<Leaf> leaves_;
  std::int64_t footer_bytes_max_ = 0;
  std::int64_t huge_chunk_bytes_max_ = 0;
};

}  // namespace forage
