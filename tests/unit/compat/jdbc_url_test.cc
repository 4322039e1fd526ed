#include "compat/sqoop/jdbc/jdbc_url.h"

#include "support/errors.h"

namespace forage::mysql {
namespace {

TEST(JdbcUrl, NamesAServerOverTcp) {
  const Address address = ParseJdbcUrl("jdbc:mysql://localhost/shop?user=u&password=a%26b").address;
  EXPECT_EQ(address.ToString(), "mysql://u@localhost:3306/shop");
  EXPECT_EQ(address.password->Reveal(), "a&b");
  EXPECT_EQ(ParseJdbcUrl("jdbc:mariadb://[::1]:3307/").address.port, 3307);
  EXPECT_EQ(ParseJdbcUrl("jdbc:mysql://db1?useUnicode=true").address.host, "db1");
}

TEST(JdbcUrl, HonoursTransportParameters) {
  const auto address = [](const std::string& parameters) {
    return ParseJdbcUrl("jdbc:mysql://h/d?" + parameters).address;
  };
  EXPECT_EQ(address("useSSL=false").tls_mode, TlsMode::kDisabled);
  EXPECT_EQ(address("useSSL=true&requireSSL=true").tls_mode, TlsMode::kRequired);
  EXPECT_EQ(address("allowPublicKeyRetrieval=false").tls_mode, TlsMode::kRequired);
  EXPECT_EQ(address("verifyServerCertificate=true&serverSslCert=/a").tls_mode, TlsMode::kVerifyCa);
  EXPECT_EQ(address("sslMode=VERIFY_IDENTITY&serverSslCert=/a").tls_mode, TlsMode::kVerifyIdentity);
  EXPECT_EQ(address("connectTimeout=1500").connect_timeout.count(), 2);
  EXPECT_EQ(address("socketTimeout=30000").read_timeout.count(), 30);
}

TEST(JdbcUrl, RefusesByName) {
  for (const auto& [url, message] : std::map<std::string, std::string>{
           {"jdbc:oracle:thin:u/secret@h:1521:x", "jdbc:oracle is not supported"},
           {"mysql://h/d", "not a JDBC URL"},
           {"jdbc:mysql:loadbalance://a,b/d", "one host"},
           {"jdbc:mysql://a:1,b:2/d", "one host"},
           {"jdbc:mysql://h/d?maxRows=5", "maxRows is not supported"},
           {"jdbc:mysql://h/d?useSSL=maybe", "neither true nor false"}}) {
    EXPECT_THAT([&] { ParseJdbcUrl(url); }, FailsWith(message));
  }
}

TEST(JdbcUrl, IsShownWithoutItsPassword) {
  EXPECT_EQ(WithoutJdbcSecrets("jdbc:mysql://h:1/d?user=u&password=x&a=b"),
            "jdbc:mysql://h:1/d?user=u&a=b");
  EXPECT_EQ(WithoutJdbcSecrets("jdbc:mysql://u:x@h:1/d"), "jdbc:mysql://u@h:1/d");
}

}  // namespace
}  // namespace forage::mysql
