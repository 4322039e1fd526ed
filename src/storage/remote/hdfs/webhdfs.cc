#include "storage/remote/hdfs/webhdfs.h"

#include <fmt/format.h>

namespace forage::remote {
namespace {

FileInfo InfoOf(const Path& path, const nlohmann::json& status) {
  return {path, status.at("type") == "DIRECTORY", status.at("length"),
          status.at("modificationTime").get<std::int64_t>() / 1000};
}

FileAttributes AttributesIn(const nlohmann::json& status) {
  return {std::stoul(status.at("permission").get<std::string>(), nullptr, 8), status.at("owner"),
          status.at("group"), status.at("replication").get<int>()};
}

bool HasAcl(const nlohmann::json& status) { return status.value("aclBit", false); }

}  // namespace

WebHdfs::WebHdfs(const ServerUrl& url, const Settings& settings)
    : nodes_(url, settings), permissions_(nodes_, settings), name_(url.Option("name")) {}

std::optional<FileInfo> WebHdfs::StatOnce(const Path& path) {
  const HttpReply reply = nodes_.Ask("GET", path, "GETFILESTATUS");
  if (IsFromHttpFs(reply)) is_httpfs_ = true;
  if (IsMissing(reply)) return std::nullopt;
  const nlohmann::json status = FieldOf(reply, "FileStatus", Url(path));
  FileInfo info = InfoOf(path, status);
  permissions_.NoteStatus(path, info.is_folder && HasAcl(status));
  return info;
}

std::vector<FileInfo> WebHdfs::ListOnce(const Path& folder) {
  std::vector<FileInfo> entries;
  for (std::int64_t remaining = 1; remaining > 0;) {
    const std::string after =
        entries.empty() ? "" : "&startAfter=" + UrlEncoded(entries.back().path.Name());
    const bool pages = has_batches_;
    const HttpReply reply =
        nodes_.Ask("GET", folder, pages ? "LISTSTATUS_BATCH" + after : "LISTSTATUS");
    if (IsMissing(reply)) return {};
    if (pages && reply.status == 400) {  // Before Hadoop 2.8.
      has_batches_ = false;
      continue;
    }
    const nlohmann::json answer =
        FieldOf(reply, pages ? "DirectoryListing" : "FileStatuses", Url(folder));
    for (const nlohmann::json& status :
         (pages ? answer.at("partialListing").at("FileStatuses") : answer).at("FileStatus")) {
      const std::string name = status.at("pathSuffix");
      if (name.empty()) throw Error({Url(folder), "this is a file, and a folder is needed"});
      entries.push_back(InfoOf(folder / name, status));
    }
    remaining = pages ? answer.at("remainingEntries").get<std::int64_t>() : 0;
  }
  return entries;
}

std::string WebHdfs::Read(const Path& file, std::int64_t offset, std::size_t size) {
  const std::string operation =
      fmt::format("OPEN&offset={}&length={}&buffersize={}", offset, size, kBufferBytes);
  const auto read = [&] {
    HttpReply reply = nodes_.Follow("GET", nodes_.AskOnce("GET", file, operation));
    CheckReply(reply, Url(file));
    if (reply.body.size() == size) return reply;
    throw PassingError({Url(file), "the file came cut short",
                        "check HDFS, and that no other program is replacing the file"});
  };
  return Persist(nodes_.patience(), read).body;
}

void WebHdfs::Change(const std::string& method, const Path& path, const std::string& operation) {
  CheckReply(nodes_.Ask(method, path, operation), Url(path));
}

void WebHdfs::MakeFolders(const Path& folder) {
  Change("PUT", folder, "MKDIRS&" + permissions_.ParametersFor(folder, /*is_folder=*/true));
}

void WebHdfs::Delete(const Path& path) {
  permissions_.Forget(path);
  Change("DELETE", path, "DELETE&recursive=true");
}

void WebHdfs::SetModified(const Path& path, std::int64_t seconds) {
  Change("PUT", path, fmt::format("SETTIMES&modificationtime={}", seconds * 1000));
}

nlohmann::json WebHdfs::StatusOf(const Path& path) {
  return FieldOf(nodes_.Ask("GET", path, "GETFILESTATUS"), "FileStatus", Url(path));
}

FileAttributes WebHdfs::AttributesOf(const Path& path) { return AttributesIn(StatusOf(path)); }

bool WebHdfs::ChangeAttributes(const Path& path, const FileAttributes& change) {
  if (change.mode) Change("PUT", path, fmt::format("SETPERMISSION&permission={:o}", *change.mode));
  if (!change.owner.empty()) Change("PUT", path, "SETOWNER&owner=" + UrlEncoded(change.owner));
  if (!change.group.empty()) Change("PUT", path, "SETOWNER&group=" + UrlEncoded(change.group));
  if (change.copies)
    Change("PUT", path, fmt::format("SETREPLICATION&replication={}", *change.copies));
  return true;
}

void WebHdfs::CopyAttributes(const Path& from, const Path& to) {
  const nlohmann::json wanted = StatusOf(from);
  const nlohmann::json present = StatusOf(to);
  if (HasAcl(wanted) || HasAcl(present)) {
    // The permission bits, which follow, fill in the owner's and the others' entries and the mask.
    std::string entries =
        HasAcl(wanted) ? "user::---,other::---" : "user::---,group::---,other::---";
    const nlohmann::json acl =
        FieldOf(nodes_.Ask("GET", from, "GETACLSTATUS"), "AclStatus", Url(from));
    for (const nlohmann::json& entry : acl.at("entries")) entries += ',' + entry.get<std::string>();
    Change("PUT", to, "SETACL&aclspec=" + UrlEncoded(entries));
  }
  FileAttributes change = AttributesIn(wanted);
  const FileAttributes own = AttributesIn(present);
  if (change.owner == own.owner) change.owner.clear();
  if (change.group == own.group) change.group.clear();
  if (change.copies == own.copies) change.copies.reset();
  try {
    ChangeAttributes(to, change);
  } catch (const Error& error) {
    throw Error({Url(from),
                 "this HDFS can add to the file only by writing it anew, and its owner and group "
                 "could not be kept: " +
                     error.text().cause,
                 "run the command as the file's owner"});
  }
}

std::string WebHdfs::Uri(const Path& path) {
  const std::lock_guard lock(mutex_);
  if (name_.empty()) name_ = AskForName();
  return "hdfs://" + name_ + path.absolute();
}

std::string WebHdfs::AskForName() {
  // Hadoop 2 sends every property.
  const std::string page = nodes_.Page("/conf?name=fs.defaultFS").body;
  constexpr std::string_view kStart = "<name>fs.defaultFS</name><value>hdfs://";
  const std::size_t start = page.find(kStart);
  if (start == std::string::npos) {
    throw Error({Url(Path()), "the NameNode does not tell its hdfs:// name",
                 "add ?name=NAME to the filesystem setting, as in fs.defaultFS"});
  }
  return page.substr(start + kStart.size(),
                     page.find_first_of("</", start + kStart.size()) - start - kStart.size());
}

std::unique_ptr<FileServer> ConnectWebHdfs(const ServerUrl& url, const Settings& settings) {
  return std::make_unique<WebHdfs>(url, settings);
}

}  // namespace forage::remote
