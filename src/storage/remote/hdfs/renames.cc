// A NameNode renames and replaces in one step. HttpFS ignores `renameoptions`, and cannot replace.
// There the old file is first set aside under a name that follows from its own. Whoever finds the
// file missing and that name taken puts it back, so a crash leaves the old file or the new one.
#include <fmt/format.h>

#include <algorithm>

#include "storage/remote/hdfs/webhdfs.h"

namespace forage::remote {
namespace {

constexpr std::string_view kOldVersionPrefix = ".forage-old-";
constexpr int kReplaceTriesMax = 10;

Path OldVersionOf(const Path& file) {
  return file.Parent() / (std::string(kOldVersionPrefix) + file.Name());
}

Error CannotMove(const std::string& from_url, const Path& to, std::string_view cause,
                 std::string fix = "") {
  return Error(
      {from_url, fmt::format("cannot move it to {}: {}", to.ToString(), cause), std::move(fix)});
}

}  // namespace

// With options, the NameNode reports failures, and never moves `from` into a folder at `to`.
bool WebHdfs::TryMove(const Path& from, const Path& to, std::string_view option) {
  // HttpFS trims its parameters, and a slash at the end guards a blank there.
  const std::string destination = to.absolute() + (to.absolute().ends_with(' ') ? "/" : "");
  const std::string operation =
      fmt::format("RENAME&destination={}&renameoptions={}", UrlEncoded(destination), option);
  permissions_.Forget(from);
  HttpReply reply;
  try {
    reply = nodes_.AskOnce("PUT", from, operation);
  } catch (const TransientError&) {
    reply = nodes_.Ask("PUT", from, operation);
    // The first may have worked, with only its reply lost.
    if (!StatOnce(from) && StatOnce(to)) return true;
  }
  try {
    CheckReply(reply, "");
  } catch (const Error& error) {  // The NameNode's word is final, as on leaving an encryption zone.
    throw CannotMove(Url(from), to, error.text().cause, error.text().fix);
  }
  (reply.body.empty() ? takes_rename_options_ : is_httpfs_) = true;
  return reply.body.find("false") == std::string::npos;
}

void WebHdfs::Rename(const Path& from, const Path& to) {
  if (!takes_rename_options_ && Stat(to)) throw CannotMove(Url(from), to, "that path exists");
  ForgetOldVersion(from);
  if (!TryMove(from, to, "NONE")) throw CannotMove(Url(from), to, "the server refused");
}

void WebHdfs::Replace(const Path& from, const Path& to) {
  ForgetOldVersion(from);
  if (!TryMove(from, to, "OVERWRITE")) ReplaceInSteps(from, to);
}

void WebHdfs::ReplaceInSteps(const Path& from, const Path& to) {
  // A reader may put the old file back between the two moves.
  for (int tries = 0; tries < kReplaceTriesMax && StatOnce(from) && Stat(to); ++tries) {
    ForgetOldVersion(to);
    if (TryMove(to, OldVersionOf(to), "NONE") && TryMove(from, to, "NONE"))
      return ForgetOldVersion(to);
  }
  throw CannotMove(Url(from), to, "the server refused");
}

void WebHdfs::PutBack(const Path& file) { TryMove(OldVersionOf(file), file, "NONE"); }

// It would come back once the file itself has gone.
void WebHdfs::ForgetOldVersion(const Path& file) {
  if (is_httpfs_) Delete(OldVersionOf(file));
}

void WebHdfs::Remove(const Path& path) {
  ForgetOldVersion(path);
  Delete(path);
}

std::optional<FileInfo> WebHdfs::Stat(const Path& path) {
  std::optional<FileInfo> found = StatOnce(path);
  if (found || !is_httpfs_ || !StatOnce(OldVersionOf(path))) return found;
  PutBack(path);
  return StatOnce(path);
}

std::vector<FileInfo> WebHdfs::List(const Path& folder) {
  std::vector<FileInfo> entries = ListOnce(folder);
  const auto is_old = [](const FileInfo& entry) {
    return entry.path.Name().starts_with(kOldVersionPrefix);
  };
  bool has_changed = false;
  for (const FileInfo& entry : entries) {
    if (!is_old(entry)) continue;
    const Path file = folder / entry.path.Name().substr(kOldVersionPrefix.size());
    if (std::ranges::count(entries, file, &FileInfo::path) == 0) {
      PutBack(file);
      has_changed = true;
    } else {
      // A user who may only read is refused, which does no harm.
      nodes_.Ask("DELETE", entry.path, "DELETE");
    }
  }
  if (has_changed) entries = ListOnce(folder);
  std::erase_if(entries, is_old);
  return entries;
}

}  // namespace forage::remote
