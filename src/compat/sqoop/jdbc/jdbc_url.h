#pragma once

#include <map>
#include <string>
#include <string_view>

#include "connectors/mysql/read_request.h"

namespace forage::mysql {

// By Connector/J's names.
using JdbcParameters = std::map<std::string, std::string>;

struct JdbcUrl {
  Address address;  // It has a user and a password only if the parameters give them.
  ZeroDatePolicy zero_dates = ZeroDatePolicy::kNull;
  bool tiny_int_is_bit = true;
  bool allows_several_statements = false;
};

// Reads jdbc:mysql://host[:port]/database?name=value&..., whose parameters override `defaults`.
// Like the driver, it passes over names that it does not know. It refuses those that would change
// the result and are not supported.
JdbcUrl ParseJdbcUrl(std::string_view url, JdbcParameters defaults = {});

// The URL with no password, for messages.
std::string WithoutJdbcSecrets(std::string_view url);

}  // namespace forage::mysql
