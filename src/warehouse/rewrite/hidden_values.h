#pragma once

#include "formats/merge/file_merger.h"
#include "warehouse/rewrite/held_rows.h"

// A file may store more than its table shows. These refuse to write its rows anew from what the
// table shows, where that would lose something.
namespace forage {

// Describes a column, field or key that the table does not declare. `rows` are those that are
// written anew, or null for all.
std::optional<std::string> FindUndeclared(const ChangingTable& table, const HeldFile& file,
                                          const FileRows* rows);
// Refuses a file that has one.
void CheckAllDeclared(const ChangingTable& table, const HeldFile& file, const FileRows* rows);

// Refuses a value that the table reads as NULL, cut or rounded. `columns` are positions in the
// table, and `rows` is null for all.
void CheckReadExactly(const ChangingTable& table, const HeldFile& file,
                      const std::vector<std::size_t>& columns, const FileRows* rows);

}  // namespace forage
