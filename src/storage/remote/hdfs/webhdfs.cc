#include "storage/remote/hdfs/webhdfs.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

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

// HDFS does not list the entries that the permission bits hold, but wants them to be given.
std::string AclSpec(std::vector<std::string> entries) {
  for (const std::string_view start : {"user::", "group::", "other::"}) {
    const auto is_it = [&](const std::string& entry) { return entry.starts_with(start); };
    if (std::ranges::none_of(entries, is_it)) entries.push_back(fmt::format("{}---", start));
  }
  return Join(entries, ",");
}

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
    const std::string last = entries.empty() ? "" : entries.back().path.Name();
    const std::string after = last.empty() ? "" : "&startAfter=" + UrlEncoded(last);
    // HttpFS would trim that name, and so repeat or skip entries.
    const bool pages = has_batches_ && Trim(last) == last;
    if (!pages) entries.clear();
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
  std::ranges::sort(entries, {}, &FileInfo::path);  // HDFS compares signed bytes.
  return entries;
}

std::string WebHdfs::Read(const Path& file, std::int64_t offset, std::size_t size) {
  const std::string operation =
      fmt::format("OPEN&offset={}&length={}&buffersize={}", offset, size, kBufferBytes);
  const auto read = [&] {
    HttpReply reply = nodes_.Follow("GET", nodes_.AskOnce("GET", file, operation));
    CheckReply(reply, Url(file));
    if (reply.body.size() == size) return reply;
    throw TransientError({Url(file), "the file came cut short",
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

bool WebHdfs::CopyAttributes(const Path& from, const Path& to) {
  const HttpReply old = nodes_.Ask("GET", from, "GETFILESTATUS");
  if (IsMissing(old)) return true;
  const nlohmann::json wanted = FieldOf(old, "FileStatus", Url(from));
  const nlohmann::json present = StatusOf(to);
  const auto differs = [&](const char* field) { return wanted.at(field) != present.at(field); };
  const auto try_to_set = [&](const char* field) {
    if (!differs(field)) return true;
    const HttpReply reply = nodes_.Ask(
        "PUT", to,
        fmt::format("SETOWNER&{}={}", field, UrlEncoded(wanted[field].get<std::string>())));
    if (ExceptionOf(reply) == "AccessControlException") return false;
    CheckReply(reply, Url(to));
    return true;
  };
  // The permissions would mean something else for another group.
  if (!try_to_set("group")) return false;
  const bool has_acl = HasAcl(wanted) || HasAcl(present);
  if (has_acl) {
    const HttpReply acl = nodes_.Ask("GET", from, "GETACLSTATUS");
    Change("PUT", to,
           "SETACL&aclspec=" +
               UrlEncoded(AclSpec(FieldOf(acl, "AclStatus", Url(from)).at("entries"))));
  }
  const FileAttributes attributes = AttributesIn(wanted);
  if (has_acl || differs("permission")) ChangeAttributes(to, {.mode = attributes.mode});
  if (differs("replication")) ChangeAttributes(to, {.copies = attributes.copies});
  return try_to_set("owner");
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
