#include "storage/remote/hdfs/permissions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "storage/file_mode.h"

namespace forage::remote {
namespace {

constexpr const char* kUmaskProperty = "fs.permissions.umask-mode";
// A command that runs for days must notice that an ACL has changed.
constexpr std::chrono::minutes kAclMemory{1};

}  // namespace

bool IsInControlFolder(const Path& path) {
  return path.absolute().find("/.forage") != std::string::npos &&
         path.absolute().find("/.forage-") == std::string::npos;
}

unsigned ParseUmask(std::string text) {
  const std::string given = text;
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (text.empty()) return 022;
  // Octal digits name the bits to take away, and clauses the bits to keep.
  const bool is_octal = ParseInteger(text).has_value();
  if (is_octal && text.size() < 3) text.insert(0, 3 - text.size(), '0');
  const std::optional<unsigned> bits = ChangedMode(0, text, /*is_folder=*/true);
  if (bits && (!is_octal || *bits <= 0777)) return (is_octal ? *bits : ~*bits) & 0777;
  throw Error(
      {kUmaskProperty, Quoted(given) + " is not a umask", "write it like 027 or u=rwx,g=rx,o="});
}

NewPermissions::NewPermissions(NameNodes& nodes, const Settings& settings)
    : nodes_(nodes), umask_(ParseUmask(HadoopProperty(settings, kUmaskProperty))) {}

std::string NewPermissions::ParametersFor(const Path& path, bool is_folder) {
  const unsigned all = is_folder ? 0777 : 0666;
  // Every writer of the group must be able to lock, and to finish a commit.
  unsigned umask = IsInControlFolder(path) ? umask_ & 07 : umask_;
  if (HasDefaultAcl(path.Parent())) {
    umask = 0;
    const std::lock_guard lock(mutex_);
    if (is_folder) acls_[path] = {.has_default = true};
  }
  return fmt::format("permission={:o}&unmaskedpermission={:o}", all & ~umask, all);
}

bool NewPermissions::HasDefaultAcl(const Path& folder) {
  {
    const std::lock_guard lock(mutex_);
    const auto found = acls_.find(folder);
    if (found == acls_.end()) return false;
    if (found->second.has_default) return *found->second.has_default;
  }
  const HttpReply reply = nodes_.Ask("GET", folder, "GETACLSTATUS");
  if (reply.status != 200) return false;
  const bool has_default = std::ranges::any_of(
      FieldOf(reply, "AclStatus", nodes_.Url(folder)).at("entries"),
      [](const nlohmann::json& entry) { return entry.get<std::string>().starts_with("default:"); });
  const std::lock_guard lock(mutex_);
  acls_[folder] = {.has_default = has_default};
  return has_default;
}

void NewPermissions::NoteStatus(const Path& folder, bool has_acl) {
  const std::lock_guard lock(mutex_);
  if (!has_acl) {
    acls_.erase(folder);
  } else if (Acl& acl = acls_[folder]; Clock::now() - acl.noted > kAclMemory) {
    acl = {};
  }
}

void NewPermissions::Forget(const Path& path) {
  const std::lock_guard lock(mutex_);
  for (auto entry = acls_.lower_bound(path);
       entry != acls_.end() && entry->first.absolute().starts_with(path.absolute());) {
    entry = path.Contains(entry->first) ? acls_.erase(entry) : std::next(entry);
  }
}

}  // namespace forage::remote
