#include <gmock/gmock.h>
#include <zlib.h>

#include <random>
#include <set>

#include "base/text.h"
#include "connectors/mysql/innodb/binary_json.h"
#include "connectors/mysql/innodb/leaf_reader.h"
#include "connectors/mysql/innodb/table_definition.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"

namespace forage::innodb {
namespace {

using namespace std::string_literals;

constexpr std::size_t kPageBytes = 4096;

// See sample.sql.
const std::string& Sample() {
  static const std::string sample = [] {
    std::string bytes(4 << 20, '\0');
    gzFile file = gzopen(FORAGE_TESTS_FOLDER "/unit/connectors_mysql/sample.ibd.gz", "rb");
    bytes.resize(gzread(file, bytes.data(), bytes.size()));
    gzclose(file);
    return bytes;
  }();
  return sample;
}

class MemoryFile : public InputFile {
 public:
  MemoryFile(std::string_view bytes, std::set<std::size_t>* read_pages)
      : bytes_(bytes), read_pages_(read_pages) {}

  std::int64_t size_bytes() const override { return std::ssize(bytes_); }

  std::size_t ReadAt(std::int64_t offset, std::span<char> into) const override {
    for (std::size_t at = 0; read_pages_ != nullptr && at < into.size(); at += kPageBytes)
      read_pages_->insert((offset + at) / kPageBytes);
    return offset > size_bytes() ? 0 : bytes_.copy(into.data(), into.size(), offset);
  }

 private:
  std::string_view bytes_;
  std::set<std::size_t>* read_pages_;
};

Tablespace Open(std::string_view bytes, std::set<std::size_t>* read_pages = nullptr) {
  return Tablespace(std::make_unique<MemoryFile>(bytes, read_pages));
}

Rows ReadRows(const Tablespace& space, const TableDefinition& table) {
  static const ZoneOffsets utc;
  const IndexPlace& index = table.parts.at(0).index;
  const LeafScan scan{index, table.shape, FindLeaves(space, index, table.shape)};
  LeafReader reader(space, scan, table.columns, utc, 0, space.page_count());
  Rows rows;
  while (const Batch batch = reader.Next()) AddShownRows(SchemaOf(table.columns), *batch, rows);
  if (reader.links() != scan.leaves.links) FailAtBrokenLink(space, index, table.shape);
  return rows;
}

const std::string& SampleDocument() {
  static const std::string document = ReadTableDocuments(Open(Sample())).at(0);
  return document;
}

const TableDefinition& SampleTable() {
  static const TableDefinition table = ParseTableDefinition(SampleDocument());
  return table;
}

std::vector<std::size_t> UsedPages() {
  std::set<std::size_t> pages;
  const Tablespace space = Open(Sample(), &pages);
  ReadTableDocuments(space);
  ReadRows(space, SampleTable());
  return {pages.begin(), pages.end()};
}

void RepairChecksum(char* page) {
  std::memcpy(page + kPageBytes - 4, page + 20, 4);
  const std::uint32_t crc = __builtin_bswap32(PageCrc({page, kPageBytes}));
  std::memcpy(page, &crc, 4);
  std::memcpy(page + kPageBytes - 8, &crc, 4);
}

// Most of a page is the inside of long values, where a change shows nothing.
std::vector<std::size_t> TellingOffsets(std::string_view page) {
  std::vector<std::size_t> offsets;
  for (std::size_t at = 4; at < page.size() - 8; ++at) {
    if (at < 160 || (page.substr(at, 4) != page.substr(at - 4, 4) &&
                     page.substr(at, 4) != page.substr(at - 5, 4)))
      offsets.push_back(at);
  }
  return offsets;
}

TEST(Pages, GiveTheRowsOfEveryVersion) {
  Rows rows = ReadRows(Open(Sample()), SampleTable());
  for (std::string& row : rows) row = ReplaceAll(row, "😀", "");
  EXPECT_EQ(rows.size(), 61);
  EXPECT_THAT(rows,
              testing::Contains(
                  "03|3|0.5|-0.375|3000000.0000000000|3|2020-02-29|2021-03-15 03:04:05.678|"
                  "1970-01-01 00:00:03|-100:00:00.25|l|a,b|湖北|NULL|"
                  R"({"n": 3, "list": [1.5, 2e20, "2020-01-01", "base64:type15:AA==", null], )"
                  R"("text": "x"})"));
  EXPECT_THAT(rows, testing::Contains(testing::EndsWith('"' + std::string(5000, 'y') + "\"}")));
  EXPECT_THAT(rows, testing::Contains(testing::StartsWith("61|61|0.5|NULL")));
  EXPECT_THAT(rows, testing::Contains(testing::StartsWith("62|62|2.0|NULL")));
}

TEST(Pages, EachFailsByItsNumberOnceABitFlips) {
  std::string file = Sample();
  std::mt19937 random(1);
  for (const std::size_t page : UsedPages()) {
    char& byte = file[page * kPageBytes + 60 + random() % (kPageBytes - 60)];
    byte ^= 4;
    const auto read = [&] {
      ReadTableDocuments(Open(file));
      ReadRows(Open(file), SampleTable());
    };
    EXPECT_THAT(read, FailsWith(PageName(page) + ": the file is damaged"));
    byte ^= 4;
  }
}

TEST(Pages, ALeafThatIsMarkedFreeIsDamage) {
  std::string file = Sample();
  std::memset(&file[150 + 24 + 2], 0xFF, 8);
  RepairChecksum(file.data());
  EXPECT_THAT([&] { ReadRows(Open(file), SampleTable()); }, FailsWith("marked as free"));
}

TEST(Pages, AWrongDefinitionIsNoticed) {
  const TableDefinition table = ParseTableDefinition(
      ReplaceAll(SampleDocument(), "\"char_length\":9,", "\"char_length\":8,"));
  EXPECT_THAT([&] { ReadRows(Open(Sample()), table); }, FailsWith("do not fit the table's"));
}

// Anything but rows or an Error, such as a crash or another exception, fails these.
TEST(Fuzz, PagesWithRepairedChecksums) {
  const std::vector<std::size_t> pages = UsedPages();
  std::string file = Sample();
  int failures = 0;
  for (int seed = 0; seed < FuzzRounds(900); ++seed) {
    std::mt19937 random(seed);
    const std::size_t start = pages[random() % pages.size()] * kPageBytes;
    const std::vector<std::size_t> offsets = TellingOffsets({&file[start], kPageBytes});
    for (std::size_t changes = 1 + random() % 4; changes > 0; --changes) {
      char& byte = file[start + offsets[random() % offsets.size()]];
      const std::array<std::size_t, 4> values = {random(), byte + 1U, byte ^ 0x80U, 0xFF};
      byte = static_cast<char>(values.at(random() % values.size()));
    }
    RepairChecksum(&file[start]);
    try {
      const Tablespace space = Open(file);
      ReadTableDocuments(space);
      EXPECT_LE(ReadRows(space, SampleTable()).size(), 62) << "seed " << seed;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("page ")) << "seed " << seed;
      ++failures;
    }
    file.replace(start, kPageBytes, Sample(), start, kPageBytes);
  }
  EXPECT_GT(failures, FuzzRounds(900) / 10);
}

TEST(Fuzz, Definitions) {
  const Tablespace space = Open(Sample());
  std::vector<std::size_t> digits;
  for (std::size_t at = 0; at < SampleDocument().size(); ++at) {
    if (std::isdigit(static_cast<std::uint8_t>(SampleDocument()[at])) != 0) digits.push_back(at);
  }
  const std::array<std::string, 8> texts = {"0", "2", "7", "-1", "300", "4294967295", "", "\xFF"};
  int failures = 0;
  for (int seed = 0; seed < FuzzRounds(900) / 3; ++seed) {
    std::mt19937 random(seed);
    std::string document = SampleDocument();
    document.replace(digits[random() % digits.size()], 1, texts.at(random() % texts.size()));
    try {
      EXPECT_EQ(ReadRows(space, ParseTableDefinition(document)).size(), 61) << "seed " << seed;
    } catch (const Error&) {
      ++failures;
    }
  }
  EXPECT_GT(failures, FuzzRounds(900) / 30);
}

TEST(BinaryJson, MembersThatOverlapCannotPrintWithoutEnd) {
  // Each array's two members are the next array.
  std::string array = "\0\0\4\0"s;
  for (int depth = 0; depth < 60; ++depth) {
    const auto size = static_cast<std::uint16_t>(array.size() + 10);
    array.insert(
        0, "\2\0"s + static_cast<char>(size) + static_cast<char>(size >> 8) + "\2\12\0\2\12\0"s);
  }
  ByteBuffer out;
  EXPECT_THAT([&] { AppendJsonText('\2' + array, out); }, FailsWith("a JSON value is malformed"));
}

}  // namespace
}  // namespace forage::innodb
