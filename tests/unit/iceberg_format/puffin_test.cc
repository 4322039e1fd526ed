#include "iceberg/format/puffin.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

#include "iceberg/format/value.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::iceberg {
namespace {

std::string VectorBlob(const std::string& bitmap) {
  const std::string body = "\xD1\xD3\x39\x64" + bitmap;
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return EncodeUnscaled(body.size(), 4) + body + EncodeUnscaled(checksum, 4);
}

std::string PortableBytes(const RowSet& rows) {
  std::string bytes(rows.getSizeInBytes(), '\0');
  rows.write(bytes.data());
  return bytes;
}

RowSet RowsOfEveryContainer() {
  RowSet rows = {1, 7, std::uint64_t{1} << 40};
  rows.addRange(100'000, 120'000);
  for (std::uint64_t row = 200'000; row < 220'000; row += 3) rows.add(row);
  rows.runOptimize();
  return rows;
}

TEST(DeletionVector, GivesItsRows) {
  for (const RowSet& rows : {RowSet(), RowsOfEveryContainer()}) {
    EXPECT_EQ(DecodeDeletionVector(VectorBlob(PortableBytes(rows))), rows);
  }
}

TEST(DeletionVector, RefusesAnyChangedOrMissingByte) {
  const std::string blob = VectorBlob(PortableBytes({3, 4, 70'000}));
  for (std::size_t at = 0; at < blob.size(); ++at) {
    std::string changed = blob;
    changed[at] ^= 4;
    EXPECT_THAT([&] { DecodeDeletionVector(changed); }, FailsWith("damaged")) << at;
    EXPECT_THAT([&] { DecodeDeletionVector(blob.substr(0, at)); }, FailsWith("damaged")) << at;
  }
}

TEST(DeletionVector, GivesOnlyOrderedRowsForABadBitmapUnderAGoodChecksum) {
  const std::string sound = PortableBytes(RowsOfEveryContainer());
  std::mt19937 random(18);
  for (int round = FuzzRounds(200); round > 0; --round) {
    std::string bitmap = sound;
    bitmap[random() % 64] = static_cast<char>(random());
    try {
      const RowSet rows = DecodeDeletionVector(VectorBlob(bitmap));
      const std::vector<std::uint64_t> listed(rows.begin(), rows.end());
      EXPECT_TRUE(std::ranges::is_sorted(listed));
      EXPECT_EQ(listed.size(), rows.cardinality());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("its bitmap is not valid"));
    }
  }
}

}  // namespace
}  // namespace forage::iceberg
