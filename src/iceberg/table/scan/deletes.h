#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "iceberg/table/scan/field_binder.h"
#include "iceberg/table/scan/table_reader.h"

namespace forage::iceberg {

// Sets `marks[i]` to `mark` where the set holds `positions[i]`. The positions ascend.
void MarkMembers(const RowSet& set, std::span<const std::int64_t> positions, std::uint8_t mark,
                 std::uint8_t* marks);

// What a snapshot's delete files hold, read when first needed. Safe from any thread.
class DeleteCache {
 public:
  // All three must outlive it.
  DeleteCache(const FileIo& io, const Metadata& metadata, const FieldBinder& binder);
  ~DeleteCache();

  RowSet ByPosition(const FileTask& task);
  // Among the rows that `read` covers.
  RowSet ByEquality(const FileTask& task, const RowRead& read);

 private:
  struct Positions;
  struct Keys;
  struct KeyScope;

  // Calls `take` with each batch's first position and the digests of its rows' keys.
  void ReadKeys(const DataFile& file, const std::vector<int>& field_ids, const RowRead& read,
                const auto& take) const;
  Keys& KeysWith(const DeleteFile& deletes);

  const FileIo& io_;
  const Metadata& metadata_;
  const FieldBinder& binder_;
  std::mutex mutex_;  // Guards the two maps, but not what they point to.
  std::map<std::pair<std::string, std::int64_t>, std::unique_ptr<Positions>> positions_;
  std::map<std::pair<std::vector<int>, int>, std::unique_ptr<KeyScope>> keys_;
};

}  // namespace forage::iceberg
