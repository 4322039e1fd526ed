#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "catalog/hive_transactions.h"
#include "storage/file_system.h"

// Hive keeps the rows of a transactional (ACID) table, or of its partition, in folders that are
// named after the writes that they hold.
namespace forage {

// A table with this property may have folders that were copied from a transactional table.
inline constexpr std::string_view kAllCommittedProperty = "forage.acid.all.committed";

struct AcidFolder {
  enum class Kind {
    kBase,         // base_7 holds all rows as of write 7.
    kDelta,        // delta_8_9 holds the rows that writes 8 and 9 inserted.
    kDeleteDelta,  // delete_delta_8_9 holds the ids of the rows that they deleted.
  };

  Path path;
  Kind kind = Kind::kBase;
  std::int64_t first_write = 0;
  std::int64_t last_write = 0;
  std::int64_t statement = -1;  // A delta's third number, if it has one.
  // After "_v": the transaction of the compaction that made it. 0 always counts as committed.
  std::int64_t transaction = 0;
  // Of a base: whether a compaction made it, and not a write that replaced all rows.
  bool is_compacted = false;
  // Of a chosen delta: the writes up to this one are read from other folders.
  std::int64_t superseded_up_to = 0;

  // Nothing for an entry with another name. It leaves `is_compacted` false.
  static std::optional<AcidFolder> Parse(const FileInfo& entry);
};

// Whether the name is surely Hive's. Users call their own folders base_2021 or delta_1_2, too.
bool IsAcidFolderName(const std::string& name);
// Whether the table's properties say that its folders may be Hive's.
bool ExpectsAcidFolders(const Table& table);
// The name of a listing's first folder that is surely Hive's, by its name or a compaction's mark.
// With `is_expected`, any name that Hive could give is enough.
std::optional<std::string> FindAcidFolder(FileSystem& files, const std::vector<FileInfo>& listing,
                                          bool is_expected = false);
// Throws if there is one, since a plain file beside it would be hidden or change the rows' ids.
void CheckMayAddFiles(FileSystem& files, const Table& table, const std::vector<FileInfo>& listing);

// The base and delta folders of a listing.
std::vector<AcidFolder> AcidFoldersIn(FileSystem& files, const std::vector<FileInfo>& listing);

// What a reader sees as committed.
struct CommittedWrites {
  CommittedIds transactions;
  CommittedIds writes;
};

// Those that hold each committed write once: the newest base first, if there is one.
std::vector<AcidFolder> ChooseAcidFolders(std::vector<AcidFolder> folders,
                                          const CommittedWrites& committed);

}  // namespace forage
