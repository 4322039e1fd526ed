#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "types/hive_type.h"

namespace forage {

// In lower case, with one _ for each run of spaces and punctuation inside it.
std::string LegalName(std::string_view key);

struct SourceKey {
  std::string text;
  // A record has both it and another key of the same legal name.
  bool meets_its_twin = false;
};

// The comment of a numbered column, by which its key finds it again when it comes without its twin.
std::string CommentForKey(std::string_view key);

// A column's name for each key, that of the table where it has one. Keys of one legal name share a
// column, unless they meet: then they become name, name_2 and so on.
std::vector<std::string> NameColumns(const std::vector<SourceKey>& keys, const Schema& table);

// Which of a source's fields are imported, and as what.
struct ColumnChoice {
  Schema table;                       // Empty for a new one.
  Schema asked;                       // The types that the user gave.
  std::vector<std::string> names;     // Only these fields. Empty for all.
  std::vector<std::string> supplied;  // Columns that get their values elsewhere, as from folders.
  // A field that the table lacks gets no column, and a record with a value in it is refused.
  bool rejects_other_fields = false;

  bool IsChosen(const std::string& name) const;
  // Null if the type is to be inferred.
  const HiveType* AskedType(const std::string& name) const;
  const HiveType* DeclaredType(const std::string& name) const;

  // Refuses a name that the user gave and that no field has, and a source that has none of the
  // table's columns. Returns the notes on renamed keys and on columns left NULL.
  std::vector<std::string> Review(const std::vector<SourceKey>& keys,
                                  const std::vector<std::string>& key_names) const;
};

}  // namespace forage
