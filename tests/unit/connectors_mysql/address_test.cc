#include "connectors/mysql/address.h"

#include <gtest/gtest.h>

#include <fstream>

#include "connectors/mysql/credentials.h"
#include "support/errors.h"
#include "support/temporary_folder.h"

namespace forage::mysql {

TEST(Address, ReadsEveryPart) {
  const Address address =
      ParseAddress("MySQL://u%40x:p@/?:%25@[::1]:3307/d/a%20b?ssl_mode=required", {}, {});
  EXPECT_EQ(address.user, "u@x");
  EXPECT_EQ(address.password->Reveal(), "p@/?:%");
  EXPECT_EQ(address.host, "::1");
  EXPECT_EQ(address.port, 3307);
  EXPECT_EQ(address.table, "a b");
  EXPECT_EQ(address.tls_mode, TlsMode::kRequired);
}

TEST(Address, FlagsBeatTheUrlWhichBeatsTheDefaults) {
  const ClientOptions defaults = {
      {"user", "d"}, {"password", "d"}, {"port", "1"}, {"socket", "/s"}};
  const Address address = ParseAddress("mysql://:u@db/d/t", {{"password", "f"}}, defaults);
  EXPECT_EQ(address.ToString(), "mysql://d@db:1/d/t");
  EXPECT_EQ(address.password->Reveal(), "f");
  EXPECT_EQ(ParseAddress("mysql://localhost/d/t", {}, defaults).socket, "/s");
  EXPECT_EQ(ParseAddress("mysql://localhost:2/d/t", {}, defaults).socket, "");
}

TEST(Address, RefusesWhatItWouldOtherwiseIgnore) {
  EXPECT_THAT([] { ParseAddress("mysql://h/d/t?sslmode=REQUIRED", {}, {}); },
              FailsWith("did you mean 'ssl-mode'?"));
  EXPECT_THAT([] { ParseAddress("mysql://h:99999/d/t", {}, {}); }, FailsWith("port"));
  EXPECT_THAT([] { ParseAddress("mysql://h/d/t/x", {}, {}); }, FailsWith("path"));
}

TEST(OptionFile, ReadsAsTheMysqlClientDoes) {
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "more.cnf") << "[mysql]\nloose_ssl_mode=REQUIRED\n";
  std::ofstream(folder.path() / "my.cnf")
      << "[mysqld]\nuser=mysql\n[client]\npassword = \"a#b\\s\\x\" # mine\nskip-pager\n!include "
      << (folder.path() / "more.cnf").string();
  EXPECT_EQ(ReadOptionFile(folder.path() / "my.cnf"),
            (ClientOptions{{"password", "a#b \\x"}, {"ssl-mode", "REQUIRED"}}));
}

}  // namespace forage::mysql
