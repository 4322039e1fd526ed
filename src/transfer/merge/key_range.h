#pragma once

#include <map>
#include <set>
#include <string>

#include "types/stream.h"

namespace forage {

// What some keys hold in their integer columns, so that files can be skipped by their bounds. Text
// is left out, because its source may take different texts for the same key.
class KeyRange {
 public:
  explicit KeyRange(Schema key);

  // The batch has only the key's columns.
  void Add(const Batch& keys);
  // HiveQL that holds for every row with one of those keys. It may be empty.
  std::string Condition() const;

 private:
  struct Values {
    std::set<std::int64_t> kept;  // All of them, or else only the least and the greatest.
    bool is_complete = true;
    bool has_null = false;
  };

  Schema key_;
  std::map<std::size_t, Values> columns_;
};

}  // namespace forage
