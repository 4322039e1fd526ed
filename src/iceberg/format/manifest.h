#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "iceberg/format/metadata.h"

// Manifests and their lists, to and from the bytes of their Avro files.
namespace forage::iceberg {

// The columns of a position delete file.
inline constexpr int kDeletePathFieldId = 2147483546;
inline constexpr int kDeletePositionFieldId = 2147483545;

enum class Content { kData, kPositionDeletes, kEqualityDeletes };

struct ColumnMetrics {
  int field_id = 0;
  std::optional<std::int64_t> size_bytes;
  std::optional<std::int64_t> value_count;  // With NULLs and NaNs.
  std::optional<std::int64_t> null_count;
  std::optional<std::int64_t> nan_count;
  std::optional<std::string> lower_bound;  // As EncodeValue() gives them.
  std::optional<std::string> upper_bound;
};

// A file of rows or of deletes.
struct DataFile {
  Content content = Content::kData;
  std::string path;
  std::string format = "PARQUET";  // In capitals. A deletion vector's is PUFFIN.
  int spec_id = 0;
  PartitionTuple partition;
  std::int64_t rows = 0;
  std::int64_t size_bytes = 0;
  std::vector<ColumnMetrics> metrics;
  std::vector<std::int64_t> split_offsets;
  std::vector<int> equality_ids;
  std::optional<int> sort_order_id;
  std::string referenced_data_file;
  std::optional<std::int64_t> content_offset;  // Of a deletion vector.
  std::optional<std::int64_t> content_size_bytes;

  const ColumnMetrics* MetricsOf(int field_id) const;
  // Of position deletes: the one data file that they name, or empty if they may name several.
  std::string_view OnlyDataFile() const;
};

// Leaves an added entry's numbers to the manifest list.
inline constexpr std::int64_t kInherited = -1;

struct ManifestEntry {
  enum class Status { kExisting, kAdded, kDeleted };

  Status status = Status::kAdded;
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = kInherited;  // Of its data, which decides the deletes that apply.
  std::int64_t file_sequence_number = kInherited;
  DataFile file;
};

// What a manifest's files hold in one partition field.
struct FieldSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower_bound;
  std::optional<std::string> upper_bound;
};

// One row of a manifest list. Format 1 may lack the counts, which are then -1.
struct ManifestFile {
  std::string path;
  std::int64_t size_bytes = 0;
  int spec_id = 0;
  bool has_deletes = false;
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::int64_t added_snapshot_id = 0;
  std::int64_t added_files = -1;
  std::int64_t existing_files = -1;
  std::int64_t deleted_files = -1;
  std::int64_t added_rows = -1;
  std::int64_t existing_rows = -1;
  std::int64_t deleted_rows = -1;
  std::vector<FieldSummary> partitions;  // Empty if unknown.

  bool MayHaveLiveFiles() const { return added_files != 0 || existing_files != 0; }
};

struct ManifestRead {
  bool keeps_deleted_entries = false;
  // Null for all. The others' metrics are left out, which saves time and memory.
  const std::vector<int>* metric_field_ids = nullptr;
  // If not empty, only the entries of partitions that it accepts are decoded.
  std::function<bool(const PartitionTuple&)> wants_partition;
};

// Inherited numbers are filled in, and partition values have the types of PartitionTypes().
void DecodeManifest(std::string_view bytes, const ManifestFile& manifest, const Metadata& metadata,
                    const ManifestRead& read, const std::function<void(ManifestEntry&&)>& take);
std::vector<ManifestFile> DecodeManifestList(std::string_view bytes);
// For format 1's snapshots that have no list: what the manifest's own header says.
ManifestFile DescribeManifest(std::string_view bytes, std::string path, const Snapshot& snapshot);

struct EncodedManifest {
  std::string bytes;
  ManifestFile file;  // All but its path.
};

// Format 2. The entries are of one spec, and either all data or all deletes.
EncodedManifest EncodeManifest(std::span<const ManifestEntry> entries, const Metadata& metadata,
                               const Snapshot& snapshot);
std::string EncodeManifestList(const std::vector<ManifestFile>& manifests,
                               const Snapshot& snapshot);

}  // namespace forage::iceberg
