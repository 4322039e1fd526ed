#pragma once

#include "storage/file_system.h"

namespace forage {

// Gives a file or folder that will take another's place the permissions of that one, if it exists.
// On HDFS it also gets the ACL, and the group and the owner as far as this user may give them.
void KeepPermissions(FileSystem& files, const Path& old_path, const Path& new_path);

}  // namespace forage
