#pragma once

#include <string>

#include "base/error.h"
#include "commit/store.h"

// The keys under which runs have committed. Each is kept for a year, as an empty folder: its mark.
namespace forage {

class AlreadyCommitted : public Error {
 public:
  AlreadyCommitted() : Error({.cause = "an earlier run has committed this"}) {}
};

// All of these are false for the empty key.

// For a key with no target: a pipeline's statement, or any key that forage 0.2 stored.
bool WasCommitted(const Store& store, const std::string& key);
// For a table of the warehouse. A key with no target counts too.
bool WasCommitted(const Store& store, const std::string& key, const TableName& table);

// Where a commit leaves its mark. These also remove the marks that are too old.
Path NewOnceMark(const Store& store, const std::string& key);
Path NewOnceMark(const Store& store, const std::string& key, const TableName& table);

// Holds all the table's marks, so that they can be renamed and dropped with it.
Path OnceMarksOf(const Store& store, const TableName& table);
bool IsOnceMark(const Store& store, const Path& path);

// A key that no user gave and no other commit has. It needs no target, and is soon forgotten.
std::string NewPrivateKey();
void ForgetPrivateKey(const Store& store, const std::string& key);

// A key for a target outside the warehouse, which may have several names.
struct OutsideKey {
  std::string key;
  std::vector<std::string> target_names;

  // Under any of the names, or with no target.
  bool WasCommitted(const Store& store) const;
  // A failure cannot undo the commit, so it only adds a note and returns false.
  bool Record(const Store& store, std::vector<std::string>& notes) const;
};

}  // namespace forage
