#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"

namespace forage::dashboard {

struct Request {
  std::string method;
  std::vector<std::string> path;  // Its parts, decoded.
  std::multimap<std::string, std::string> parameters;
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string body;
  std::string client;  // Its address.
  // The account that opened the connection. None if that is on another machine, or is unknown.
  std::optional<uid_t> account;

  // These give empty text for what is missing.
  std::string_view Header(const std::string& name) const;
  std::string Parameter(const std::string& name) const;
};

// A body that many replies share, with what is worth computing only once.
struct Content {
  std::string type;
  std::string bytes;
  std::string gzipped;  // Empty when it is too short to gain.
  std::string tag;      // For ETag.
};

using SharedContent = std::shared_ptr<const Content>;

inline constexpr const char* kJsonType = "application/json";

SharedContent MakeContent(std::string type, std::string bytes);

struct Reply {
  SharedContent content;
  int status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  // Sent in place of the content's bytes, from its start to where it stands.
  std::shared_ptr<std::FILE> file;
};

// A request that is refused with this status.
class HttpError : public Error {
 public:
  HttpError(int status, ErrorText text) : Error(std::move(text)), status_(status) {}

  int status() const { return status_; }

 private:
  int status_;
};

// A failure whose whole text is for the server's log only.
class WithheldError : public Error {
 public:
  WithheldError(ErrorText shown, const Error& whole)
      : Error(std::move(shown)), whole_(whole.what()) {}

  const std::string& whole() const { return whole_; }

 private:
  std::string whole_;
};

inline HttpError NotFound(const std::string& what) {
  return {404, {.cause = "there is no " + what}};
}

}  // namespace forage::dashboard
