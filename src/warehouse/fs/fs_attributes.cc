#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/text.h"
#include "storage/file_mode.h"
#include "storage/remote/remote_file_system.h"
#include "warehouse/fs/fs_call.h"

namespace forage {
namespace {

// The verb's first operand, which is no path. Those that follow may name a folder that every
// cluster has, as set-up scripts do.
std::string TakeAttribute(FsCall& call) {
  std::string attribute = call.operands.front();
  call.operands.erase(call.operands.begin());
  for (const std::string& operand : call.operands) {
    call.Try([&] { call.ProvideUsualFolder(call.Name(operand).info.path); });
  }
  return attribute;
}

// Null for a path on this machine.
remote::FileServer* ServerOf(const FsCall& call, const FsItem& item) {
  const auto* files = dynamic_cast<remote::RemoteFileSystem*>(&call.files);
  return files == nullptr || item.info.path.on_machine() ? nullptr : &files->server();
}

// False if some of the paths keep no such attribute.
bool ChangeOnServer(FsCall& call, const remote::FileAttributes& change, bool descends) {
  bool is_kept = true;
  const auto apply = [&](const FsItem& item) {
    remote::FileServer* server = ServerOf(call, item);
    if (server != nullptr && change.copies && item.info.is_folder) return;
    is_kept &= server != nullptr && server->ChangeAttributes(item.info.path, change);
  };
  call.ForEachMatch([&](const FsItem& item) {
    descends&& ServerOf(call, item) != nullptr ? call.Walk(item, apply) : apply(item);
  });
  return is_kept;
}

void ChangeOwner(FsCall& call, bool is_group) {
  const std::string name = TakeAttribute(call);
  std::vector<std::string> parts = is_group ? std::vector<std::string>{"", name} : Split(name, ':');
  parts.resize(2);
  if (!ChangeOnServer(call, {.owner = parts[0], .group = parts[1]}, call.Has("-R")) &&
      call.exit_code == 0) {
    call.Warn("changes nothing: files belong to the user who runs forage");
  }
}

}  // namespace

FsAttributes AttributesOf(const FsCall& call, const FsItem& item) {
  static const std::string kUser = CurrentUserName();
  FsAttributes attributes{
      .owner = kUser, .group = "supergroup", .copies = item.info.is_folder ? 0 : 1};
  if (remote::FileServer* server = ServerOf(call, item)) {
    const remote::FileAttributes kept = server->AttributesOf(item.info.path);
    if (kept.copies) return {*kept.mode, kept.owner, kept.group, *kept.copies};
    attributes.mode = *kept.mode;
    return attributes;
  }
  struct stat status = {};
  if (stat(call.files.MachinePath(item.info.path).c_str(), &status) != 0) {
    throw SystemError(item.shown, "cannot read its permissions", errno);
  }
  attributes.mode = status.st_mode & 01777;
  return attributes;
}

std::string ModeText(unsigned mode) {
  std::string text = "rwxrwxrwx";
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((mode & (0400U >> i)) == 0) text[i] = '-';
  }
  if ((mode & S_ISVTX) != 0) text.back() = text.back() == 'x' ? 't' : 'T';
  return text;
}

void FsChangeMode(FsCall& call) {
  if (const std::string& given = call.operands.front(); !ChangedMode(0, given, false))
    throw UsageError({"-chmod", Quoted(given) + " is not a mode", "write it like 750 or g+w,o-r"});
  const std::string change = TakeAttribute(call);
  const auto apply = [&](const FsItem& item) {
    const unsigned mode =
        ChangedMode(AttributesOf(call, item).mode, change, item.info.is_folder).value();
    if (remote::FileServer* server = ServerOf(call, item)) {
      server->ChangeAttributes(item.info.path, {.mode = mode});
      return;
    }
    // Hive's own user is not bound by these bits, and forage must not be locked out by them either.
    if (chmod(call.files.MachinePath(item.info.path).c_str(),
              mode | (item.info.is_folder ? S_IRWXU : S_IRUSR)) != 0) {
      throw SystemError(item.shown, "cannot change its permissions", errno);
    }
  };
  call.ForEachMatch(
      [&](const FsItem& item) { call.Has("-R") ? call.Walk(item, apply) : apply(item); });
}

void FsChangeOwner(FsCall& call) { ChangeOwner(call, /*is_group=*/false); }
void FsChangeGroup(FsCall& call) { ChangeOwner(call, /*is_group=*/true); }

void FsSetReplication(FsCall& call) {
  const std::int64_t copies = ParseInteger(call.operands.front()).value_or(0);
  if (copies < 1) {
    throw UsageError({"-setrep", Quoted(call.operands.front()) + " is not a number of copies",
                      "write -setrep 1 PATH"});
  }
  TakeAttribute(call);
  const bool is_kept = ChangeOnServer(
      call, {.copies = static_cast<int>(std::min<std::int64_t>(copies, 512))}, /*descends=*/true);
  if (call.exit_code == 0 && copies > 1 && !is_kept)
    call.Warn("changes nothing: a file is kept once");
}

}  // namespace forage
