#pragma once

#include <string>
#include <vector>

#include "compat/sqoop/arguments.h"
#include "compat/sqoop/folder/part_files.h"

// The flags that say how files are laid out.
namespace forage::sqoop {

// Whether a flag chooses any delimiter of written text.
bool HasOutputDelimiters(const Arguments& arguments);
// Those flags and the NULL markers, and no other.
Arguments OutputTextFlags(const Arguments& arguments);

SqoopDialect OutputDialect(const Arguments& arguments);
// The --input- flags, whose delimiters default to the output's.
SqoopDialect InputDialect(const Arguments& arguments);
FolderFormat FolderFormatOf(const Arguments& arguments);

// Warns of each delimiter that is longer than a character.
void WarnOfLongDelimiters(const Arguments& arguments);

// What the text means between the quotes of a Java string, where Sqoop pastes it.
std::string FromJavaLiteral(std::string_view text);

}  // namespace forage::sqoop
