#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "connectors/mysql/address.h"

namespace forage::mysql {

// The groups [client], [mysql] and [forage] of one of MySQL's option files. A missing file is
// empty.
ClientOptions ReadOptionFile(const std::filesystem::path& file);

// ~/.my.cnf, with MYSQL_PWD over its password.
ClientOptions UserDefaults();

// Asks on the terminal, with no echo. Empty if standard input is no terminal.
std::optional<Secret> AskPassword(const Address& address, std::string_view prompt = "");

}  // namespace forage::mysql
