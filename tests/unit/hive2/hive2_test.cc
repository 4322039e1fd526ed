#include <gtest/gtest.h>

#include <random>

#include "hive2/hive2_discovery.h"
#include "hive2/hive2_rows.h"
#include "hive2/hive2_url.h"
#include "support/errors.h"
#include "support/shown_rows.h"

namespace forage {
namespace {

using testing::ElementsAre;
using Mechanism = thrift::Login::Mechanism;

TEST(Hive2Url, HasJdbcsParts) {
  const Hive2Url url = Hive2Url::Parse(
      "jdbc:hive2://a:1,b/sales;user=u;password=p=q;hivevar:x=1?tez.queue.name=etl#y=2");
  EXPECT_EQ(url.database, "sales");
  EXPECT_THAT(url.hiveconfs, ElementsAre("tez.queue.name=etl"));
  EXPECT_THAT(url.hivevars, ElementsAre("y=2", "x=1"));
  const thrift::Service service = url.ToService({});
  EXPECT_EQ(service.addresses.at(1).ToString(), "b:10000");
  EXPECT_EQ(service.login.mechanism, Mechanism::kPlain);
  EXPECT_EQ(service.login.password.Reveal(), "p=q");
  EXPECT_EQ(Hive2Url::Parse("hive2://u:p%40@a").ToService({}).login.password.Reveal(), "p@");
}

TEST(Hive2Url, TakesItsLoginFromHadoopsPropertiesUnlessItHasOne) {
  const std::map<std::string, std::string> site = {
      {"hive.server2.authentication", "KERBEROS"},
      {"hive.server2.authentication.kerberos.principal", "hive/_HOST@R"}};
  EXPECT_EQ(Hive2Url::Parse("hive2://a").ToService(site).login.principal, "hive/_HOST@R");
  EXPECT_EQ(Hive2Url::Parse("hive2://a/;auth=noSasl").ToService(site).login.mechanism,
            Mechanism::kNone);
}

TEST(Hive2Url, RefusesWhatWouldBeLessSafeThanAsked) {
  for (const std::string parameter : {"ssl=1", "transportMode=all", "serviceDiscoveryMode=etcd",
                                      "auth=browser", "twoWay=true", "zooKeeperSSLEnable=true"}) {
    EXPECT_THAT([&] { Hive2Url::Parse("hive2://a/;" + parameter).ToService({}); },
                FailsWith(parameter + " is not supported"));
  }
  EXPECT_THAT([] { Hive2Url::Parse("hive2://a/;saslQop=auth-conf").ToService({}); },
              FailsWith("principal"));
  EXPECT_THAT(
      [] {
        Hive2Url::Parse("hive2://a/;principal=p;saslQop=auth-conf;transportMode=http")
            .ToService({});
      },
      FailsWith("ssl=true"));
  EXPECT_THAT(
      [] {
        Hive2Url::Parse("hive2://a/;transportMode=http;http.header.A=1\r\nB: 2").ToService({});
      },
      FailsWith("line break"));
  EXPECT_TRUE(Hive2Url::Parse("hive2://a/;SSL=TRUE").ToService({}).tls);
}

std::string HttpPathOf(const Hive2Url& url) {
  return url.ToService({}).http.value_or(thrift::HttpEndpoint()).path;
}

TEST(Hive2Url, NamesHttpInOldWordsOrNew) {
  const Hive2Url old = Hive2Url::Parse(
      "jdbc:hive2://a/d?hive.server2.transport.mode=http;hive.server2.thrift.http.path=hs2;x=1");
  EXPECT_EQ(HttpPathOf(old), "/hs2");
  EXPECT_THAT(old.hiveconfs, ElementsAre("x=1"));
  EXPECT_EQ(old.ToService({}).addresses.at(0).port, 10001);
  EXPECT_EQ(HttpPathOf(Hive2Url::Parse("hive2://a/;transportMode=http")), "/cliservice");
  EXPECT_EQ(HttpPathOf(Hive2Url::Parse("hive2://a/;transportMode=http;httpPath=/gateway/a b/hive")),
            "/gateway/a%20b/hive");
}

constexpr const char* kPublished =
    "hive.server2.thrift.bind.host=b;hive.server2.thrift.port=7;hive.server2.use.SSL=false;"
    "hive.server2.authentication=KERBEROS;hive.server2.thrift.sasl.qop=auth-int;"
    "hive.server2.authentication.kerberos.principal=hive/_HOST@R";

thrift::Service Discovered(const std::string& parameters, std::string_view node) {
  const Hive2Url url = Hive2Url::Parse("hive2://zk/;serviceDiscoveryMode=zooKeeper" + parameters);
  url.Check({});
  return PublishedServer(url, node).ToService({});
}

TEST(Hive2Discovery, ANodeSuppliesOnlyWhatTheUrlLacks) {
  EXPECT_EQ(Discovered("", "old:9").addresses.at(0).ToString(), "old:9");
  const thrift::Service service = Discovered("", kPublished);
  EXPECT_EQ(service.addresses.at(0).ToString(), "b:7");
  EXPECT_EQ(service.login.principal, "hive/_HOST@R");
  EXPECT_EQ(service.login.protection_min, net::Protection::kIntegrity);
  EXPECT_EQ(Discovered(";saslQop=auth-conf", kPublished).login.protection_min,
            net::Protection::kPrivacy);
  EXPECT_TRUE(Discovered(";ssl=true", kPublished).tls);
  EXPECT_EQ(Discovered(";auth=ldap", kPublished).login.mechanism, Mechanism::kPlain);
}

TEST(Hive2Discovery, NoDamagedNodeTurnsTlsOff) {
  std::mt19937 random(16);
  int usable = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string node = kPublished;
    for (int i = 0; i < 3; ++i) node[random() % node.size()] = ";=?#/@:,{\"x"[random() % 11];
    try {
      EXPECT_TRUE(Discovered(";ssl=true", node).tls) << node;
      ++usable;
    } catch (const Error&) {
      continue;
    }
  }
  EXPECT_GT(usable, 100);
}

thrift::Value RowSetOf(const std::vector<std::string>& texts, std::string_view nulls) {
  const thrift::Value column = thrift::Struct(
      {{7, thrift::Struct({{1, thrift::Strings(texts)}, {2, thrift::String(nulls)}})}});
  return thrift::Struct({{3, thrift::List(thrift::Type::kStruct, {column})}});
}

TEST(Hive2Rows, ABitmapMayBeShort) {
  const Schema schema = SchemaOf("d:decimal(9,8)");
  Rows rows;
  AddShownRows(schema, *BatchOfRowSet(schema, RowSetOf(Rows(10, "1E-8"), "\x82")), rows);
  EXPECT_EQ(std::ranges::count(rows, "0.00000001"), 8);
  EXPECT_EQ(rows[1], "NULL");
  EXPECT_EQ(rows[7], "NULL");
}

TEST(Hive2Rows, RefusesRowsThatItWouldLoseOrChange) {
  EXPECT_THAT([] { BatchOfRowSet(SchemaOf("d:date"), RowSetOf({"+10000-01-01"}, "")); },
              FailsWith("CAST the column"));
  EXPECT_THAT([] { BatchOfRowSet(SchemaOf("a:string,b:string"), RowSetOf({"x"}, "")); },
              FailsWith("do not fit"));
  EXPECT_THAT([] { BatchOfRowSet(SchemaOf("a:int"), thrift::Struct({{4, thrift::String("x")}})); },
              FailsWith("serialize.in.tasks"));
}

}  // namespace
}  // namespace forage
