#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "storage/remote/hdfs/name_nodes.h"

namespace forage::remote {

// The permissions of new files and folders, as in POSIX: the umask counts, unless the parent has a
// default ACL. WebHDFS applies no umask of its own. Safe from any thread.
class NewPermissions {
 public:
  NewPermissions(NameNodes& nodes, const Settings& settings);

  // The parameters of a CREATE or a MKDIRS.
  std::string ParametersFor(const Path& path, bool is_folder);

  // Hadoop 2 ignores `unmaskedpermission`, so forage must know of default ACLs itself. It asks only
  // about folders whose status shows an ACL.
  void NoteStatus(const Path& folder, bool has_acl);
  // With all that lies below it.
  void Forget(const Path& path);

 private:
  using Clock = std::chrono::steady_clock;
  struct Acl {
    std::optional<bool> has_default;  // Empty until it is needed.
    Clock::time_point noted = Clock::now();
  };

  bool HasDefaultAcl(const Path& folder);

  NameNodes& nodes_;
  unsigned umask_;
  std::mutex mutex_;
  std::map<Path, Acl> acls_;
};

// The journal, the locks and the rest of the warehouse's .forage folder.
bool IsInControlFolder(const Path& path);

// The umask that Hadoop's fs.permissions.umask-mode means, such as "027" or "u=rwx,g=rx,o=".
unsigned ParseUmask(std::string text);

}  // namespace forage::remote
