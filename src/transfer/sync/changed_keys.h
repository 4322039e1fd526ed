#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/interface/change_log.h"

namespace forage {

// The keys of a table's rows that were changed between two positions of the log. In a table with no
// key, all of a row's values are its key.
class ChangedKeys {
 public:
  // The log does not tell which rows have changed.
  class Unknown : public Error {
   public:
    explicit Unknown(std::string cause) : Error({.cause = std::move(cause)}) {}
  };

  // `table` is as it was at `from`.
  ChangedKeys(ChangeLog& log, const LoggedTable& table, const LogPosition& from,
              const LogPosition& until);

  std::int64_t size() const { return std::ssize(keys_); }
  // The rows with other keys. Columns are found by name. Safe from any thread.
  Batch Without(const Schema& columns, const Batch& rows) const;

 private:
  void Add(const LoggedTable& table, const RowChanges& changes);
  void Compact();

  std::vector<std::string> key_names_;
  std::vector<Digest> keys_;
  std::size_t compacted_size_ = 0;
};

}  // namespace forage
