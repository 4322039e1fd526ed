#pragma once

#include <optional>
#include <string>

#include "compat/sqoop/context.h"
#include "compat/sqoop/folder/sqoop_values.h"

// What an import's flags say, before anything is opened.
namespace forage::sqoop {

// Throws for flags that contradict each other or cannot be read.
void CheckImportFlags(const Arguments& arguments);
void WarnOfIgnoredImportFlags(const Arguments& arguments);
void WarnOfNoEffect(const Arguments& arguments, const std::vector<std::string>& flags,
                    std::string_view reason);

inline bool TargetsTable(const Arguments& arguments) {
  return arguments.Has("hive-import") || arguments.Has("hcatalog-table");
}

// With $CONDITIONS always true, since one statement reads all the rows.
mysql::Selection SelectionOf(const Arguments& arguments);
// All but the columns, and what depends on the target.
SqoopTyping TypingOf(const Arguments& arguments);
Path TargetFolder(const Arguments& arguments);

// "id" for "t.`id`".
std::string BareColumn(const std::string& text);

// Whether --incremental is lastmodified.
bool FollowsChanges(const Arguments& arguments);
// Whether the rows join those that a folder has.
bool Appends(const Arguments& arguments);
// Whether --merge-key takes effect.
bool MergesFolder(const Arguments& arguments);

}  // namespace forage::sqoop
