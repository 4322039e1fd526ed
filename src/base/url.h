#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace forage {

// SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,HOST…][/PATH][?NAME=VALUE&…], as people write a server's
// address: a password may hold any character unescaped. Splitting it never fails, so that each
// caller can say what is missing in its own words.
struct Url {
  struct Host {
    std::string name;  // An IPv6 address has lost its brackets.
    std::string port;  // Empty if there is none.
  };

  static Url Split(std::string_view text);

  // In lower case. Empty for text with no "://".
  std::string scheme;
  // These, and the options' values, have their %XX undone.
  std::optional<std::string> user;
  std::optional<std::string> password;
  std::vector<Host> hosts;  // At least one.
  std::string path;         // As written, without its first slash.
  std::vector<std::pair<std::string, std::string>> options;
};

// From 1 to 65535.
std::optional<int> ParsePort(std::string_view text);

}  // namespace forage
