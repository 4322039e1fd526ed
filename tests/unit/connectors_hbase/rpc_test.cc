#include <gmock/gmock.h>

#include <random>

#include "connectors/hbase/registry.h"
#include "connectors/hbase/row_assembler.h"
#include "connectors/hbase/table_name.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::hbase {
namespace {

using namespace std::string_literals;

std::string RandomBytes(std::mt19937_64& random, std::size_t size_max) {
  std::string bytes(random() % (size_max + 1), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string Sized(std::string_view bytes, int length_bytes) {
  return net::Socket::Framed(bytes).substr(4 - length_bytes);
}

std::string KeyValue(const std::string& row, const std::string& qualifier,
                     const std::string& value) {
  const std::string key = Sized(row, 2) + Sized("f", 1) + qualifier + "\0\0\0\0\0\0\1\2\4"s;
  return Sized(Sized(key, 4).substr(0, 4) + Sized(value, 4).substr(0, 4) + key + value, 4);
}

Reply ReplyOf(std::string cells) {
  Reply reply{.frame = std::make_shared<const std::string>(std::move(cells))};
  reply.cells = *reply.frame;
  return reply;
}

TEST(TableUrl, HasAClusterAndATable) {
  const TableUrl url = TableUrl::Parse("hbase://a:2181,[::1]/ns:人-1.x?znode=/h");
  EXPECT_EQ(url.cluster, "hbase://a:2181,[::1]?znode=/h");
  EXPECT_EQ(url.table, (TableName{"ns", "人-1.x"}));
  EXPECT_EQ(TableUrl::Parse("hbase:///default:t").cluster, "");
  EXPECT_EQ(TableUrl::Parse("hbase:///default:t").table.ToString(), "t");
}

TEST(TableUrl, RefusesWhatHBaseWould) {
  for (const char* url : {"hbase://h", "hbase://h/", "hbase:/", "http://h/t", "hbase://h/a:b:c",
                          "hbase://h/:t", "hbase://h/a-b:t", "hbase://h/.t", "hbase://h/a,b",
                          "hbase://h/a/b", "hbase://h/a%20b", "hbase://h/%FF"}) {
    EXPECT_THROW(TableUrl::Parse(url), UsageError) << url;
  }
  EXPECT_THAT([] { TableUrl::Parse("hbase://me:se/cret@h/t"); },
              testing::ThrowsMessage<UsageError>(testing::Not(testing::HasSubstr("cret"))));
}

TEST(Registry, RefusesABadAddressBeforeItConnects) {
  const Settings settings;
  EXPECT_THAT([&] { Registry("hbase://h?zk=1", settings); }, FailsWith("one option, znode"));
  for (const char* url : {"hbase://", "hbase://h:0", "hbase://h,", "hbase://h/t", "hbase://h:x"})
    EXPECT_THAT([&] { Registry(url, settings); }, FailsWith("not HOST or HOST:PORT")) << url;
}

TEST(Names, OfFamiliesAndKeys) {
  CheckFamilyName("_a b.湖");
  for (const std::string& name : {""s, ".a"s, "a:b"s, "../a"s, "a\n"s, std::string(128, 'a')})
    EXPECT_THROW(CheckFamilyName(name), Error) << name;
  EXPECT_EQ(KeyText("a \\\0\xFF"s), R"(a \x5C\x00\xFF)");
}

TEST(Wire, WritesTheBytesOfTheSpecification) {
  EXPECT_EQ(MessageWriter().Number(1, 150).Bytes(2, "testing").Delimited(),
            "\x0c\x08\x96\x01\x12\x07testing");
}

TEST(Wire, ReadsWhatItWrote) {
  std::mt19937_64 random(1);
  for (int round = 0; round < FuzzRounds(300); ++round) {
    const std::uint64_t number = random() >> (random() % 64);
    const std::string bytes = RandomBytes(random, 300);
    const MessageWriter inner = MessageWriter().Number(1, number).Bytes(20, bytes);
    const std::string written = MessageWriter().Nested(3, {}).Nested(3, inner).Delimited() + "rest";
    std::string_view rest = written;
    const Message read = Message::TakeDelimited(rest);
    EXPECT_EQ(rest, "rest");
    EXPECT_EQ(read.Repeated(3).size(), 2);
    EXPECT_EQ(read.Nested(3).Number(1), number);
    EXPECT_EQ(read.Nested(3).Bytes(20), bytes);
    EXPECT_FALSE(read.Has(1));
    rest = std::string_view(written).substr(0, random() % (written.size() - 4));
    EXPECT_THROW(Message::TakeDelimited(rest), Error);
  }
}

TEST(RowAssembler, GivesWholeRowsWhereverRepliesEnd) {
  std::mt19937_64 random(2);
  for (int round = 0; round < FuzzRounds(300); ++round) {
    RowAssembler assembler;
    std::vector<std::string> expected;
    std::vector<std::string> found;
    std::string unsent;
    const auto send = [&](bool ends_with_whole_row) {
      for (const ScannedRow& row :
           assembler.Add(ReplyOf(std::exchange(unsent, "")), ends_with_whole_row)) {
        found.emplace_back();
        for (const ScannedCell& cell : row.cells) {
          found.back() +=
              KeyValue(std::string(row.key), std::string(cell.qualifier), std::string(cell.value));
          EXPECT_EQ(cell.timestamp_milliseconds, 258);
        }
      }
    };
    for (char row = 0; row < 8; ++row) {
      const std::string key = row + RandomBytes(random, 3);
      expected.emplace_back();
      for (std::size_t left = 1 + random() % 4; left > 0; --left) {
        const std::string cell = KeyValue(key, RandomBytes(random, 2), RandomBytes(random, 30));
        expected.back() += cell;
        unsent += cell;
        while (random() % 3 == 0) send(left == 1 && random() % 2 == 0);
      }
    }
    send(true);
    ASSERT_EQ(found, expected) << round;
  }
}

TEST(RowAssembler, RefusesEveryCutCellAndSurvivesDamage) {
  const std::string cell = KeyValue("row", "q", "value");
  for (std::size_t size = 1; size < cell.size(); ++size)
    EXPECT_THROW(RowAssembler().Add(ReplyOf(cell.substr(0, size)), true), Error) << size;
  std::mt19937_64 random(3);
  for (int round = 0; round < FuzzRounds(300); ++round) {
    std::string damaged = cell;
    damaged[random() % cell.size()] = static_cast<char>(random());
    try {
      EXPECT_EQ(RowAssembler().Add(ReplyOf(damaged), true).size(), 1);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(),
                  testing::ContainsRegex("not in HBase's format|malformed or cut off"));
    }
  }
}

TEST(JavaException, IsOneLineWithItsRootCause) {
  const auto fail = [](const std::string& name) {
    ThrowJavaException("h", name, name + ": no\n\tat x\nCaused by: a.B: disk\n\tat y\n");
  };
  EXPECT_THAT([&] { fail("a.b.DoNotRetryIOException"); },
              testing::ThrowsMessage<Refusal>("h: DoNotRetryIOException: no, from a.B: disk"s));
  EXPECT_THROW(fail("a.b.RegionMovedException"), TransientError);
}

}  // namespace
}  // namespace forage::hbase
