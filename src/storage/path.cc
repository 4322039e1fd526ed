#include "storage/path.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/old_cluster.h"
#include "base/text.h"
#include "storage/remote/server_url.h"

namespace forage {

Path::Path(bool on_machine, std::string_view absolute) : on_machine_(on_machine), absolute_() {
  if (absolute.find('\0') != std::string_view::npos) {
    throw Error({.place = Quoted(absolute), .cause = "a path cannot hold a NUL character"});
  }
  absolute_.reserve(absolute.size());
  while (!absolute.empty()) {
    const std::string_view name = absolute.substr(0, absolute.find('/'));
    absolute.remove_prefix(std::min(name.size() + 1, absolute.size()));
    if (name == "..") {
      if (!absolute_.empty()) absolute_.erase(absolute_.rfind('/'));
    } else if (!name.empty() && name != ".") {
      absolute_.append("/").append(name);
    }
  }
  if (absolute_.empty()) absolute_.push_back('/');
}

Path Path::Parse(std::string_view text) {
  if (text.empty()) throw Error({.cause = "a path is empty", .fix = "check for an unset variable"});
  const std::size_t colon = text.find(":/");
  if (colon == std::string_view::npos || text.find('/') < colon) {
    return text.starts_with('/') ? Path(false, text)
                                 : Path(false, "/user") / CurrentUserName() / text;
  }
  const std::string scheme = ToLower(text.substr(0, colon));
  const std::string_view rest = text.substr(colon + 1);
  const bool names_host = rest.starts_with("//") && !rest.starts_with("///");
  if (scheme == "file" && !names_host) return {true, rest};
  // With no host, Hadoop means the default file system.
  if (scheme == "hdfs" && !names_host) return {false, rest};
  static const Settings kSettings = LoadSettings();
  if (!kSettings.filesystem.empty()) {
    if (auto path = remote::PathOn(remote::ServerUrl::OfFileSystem(kSettings), text)) return *path;
  }
  if (scheme == "hdfs") {
    const std::size_t path = std::min(rest.find('/', 2), rest.size());
    const std::string_view authority = rest.substr(2, path - 2);
    if (kSettings.filesystem.empty()) CheckStandsInFor(scheme, authority, /*default_port=*/8020);
    if (kSettings.filesystem.empty() || IsReplacedHost(authority))
      return {false, rest.substr(path)};
  }
  // Old scripts put S3's keys before the bucket.
  const std::string_view server =
      rest.substr(std::max<std::size_t>(rest.rfind('@') + 1, names_host ? 2 : 0));
  throw Error({.cause = Quoted(scheme + "://" + std::string(server.substr(0, server.find('/')))) +
                        " is not the file system that forage uses",
               .fix = "write /path for forage's, or file:///path for this machine, or change the "
                      "filesystem setting"});
}

Path Path::OnMachine(std::string_view text) {
  if (text.empty() || text.starts_with("file:/")) return Parse(text);
  return {true, std::filesystem::absolute(text).string()};
}

Path Path::Parent() const {
  Path parent = *this;
  parent.absolute_.resize(std::max<std::size_t>(absolute_.rfind('/'), 1));
  return parent;
}

Path Path::operator/(std::string_view relative) const {
  return {on_machine_, (absolute_ + '/').append(relative)};
}

bool Path::Contains(const Path& other) const {
  return on_machine_ == other.on_machine_ && other.absolute_.starts_with(absolute_) &&
         (IsRoot() || other.absolute_.size() == absolute_.size() ||
          other.absolute_[absolute_.size()] == '/');
}

std::string CurrentUserName() {
  const char* chosen = std::getenv("HADOOP_USER_NAME");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : std::to_string(getuid());
}

}  // namespace forage
