#include <fmt/format.h>

#include <random>

#include "formats/read/codecs.h"
#include "formats/read/lzo.h"
#include "formats/reading.h"
#include "formats/write/compressor.h"

namespace forage {
namespace {

// What the files in data/ hold. The .lzo ones were made by lzop -1 and lzop -9 --crc32, and the
// others by Java's Hadoop codecs.
std::string CompressedSampleText() {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::string text;
  for (const char filler : {'x', 'y'}) {
    for (int i = 0; i < 900; ++i) {
      text += fmt::format("{},{},{}\n", i * i % 9973, std::string(i * 7 % 331, filler),
                          kLetters.substr(i % 29));
    }
  }
  return text;
}

class Codec : public testing::TestWithParam<std::string> {
 protected:
  std::string Decompress(std::string_view bytes) {
    file_.Store(bytes);
    const auto input = file_.files.Open(file_.path);
    const auto stream = StreamDecompressed(*input, GetParam());
    std::string text;
    std::string piece(50'000, '\0');
    while (const std::size_t size = stream->Read(piece)) text.append(piece, 0, size);
    return text;
  }
  std::string Sample() { return file_.Sample("unit/formats/data/" + GetParam()); }

 private:
  TestFile file_{FileFormat::kText, "line:string"};
};

TEST_P(Codec, ReadsFilesJoinedEndToEnd) {
  EXPECT_TRUE(Decompress(Sample() + Sample()) == CompressedSampleText() + CompressedSampleText());
}

TEST_P(Codec, ACutOffFileIsAnError) {
  const std::string whole = Sample();
  for (const std::size_t size : {std::size_t{3}, whole.size() / 3, whole.size() - 1}) {
    EXPECT_THAT([&] { Decompress(whole.substr(0, size)); }, FailsWith("is damaged")) << size;
  }
}

TEST_P(Codec, ADamagedFileIsAnErrorOrKeepsItsLength) {
  const std::string whole = Sample();
  const std::string text = CompressedSampleText();
  const bool has_checksums = GetParam().ends_with(".lzo") || GetParam().ends_with(".bz2") ||
                             GetParam().ends_with(".deflate");
  for (int round = 0; round < FuzzRounds(30); ++round) {
    std::mt19937 random(round);
    std::string bytes = whole;
    bytes[random() % (round % 2 == 0 ? 64 : bytes.size())] ^= static_cast<char>(1 + random() % 255);
    try {
      const std::string found = Decompress(bytes);
      EXPECT_TRUE(has_checksums ? found == text : found.size() == text.size()) << round;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::ContainsRegex("damaged|not supported"));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Samples, Codec,
                         testing::Values("fast.lzo", "best.lzo", "hadoop.bz2", "hadoop.deflate",
                                         "hadoop.lz4", "hadoop.lzo_deflate", "hadoop.snappy"));

TEST(Gzip, ReadsEveryMemberAndNamesACutOffFile) {
  TestFile file(FileFormat::kText, "line:string");
  file.path = Path::Parse("/part.gz");
  const std::string member = file.Sample("hive-cases/written-by-hive/text_gzip/000000_0.gz");
  EXPECT_EQ(file.Read(member + member).size(), 2 * file.Read(member).size());
  for (std::size_t size = 1; size < member.size(); ++size) {
    EXPECT_THAT([&] { file.Read(member + member.substr(0, size)); }, FailsWith("/part.gz")) << size;
  }
}

TEST(Archives, AreRefusedByName) {
  TestFile file(FileFormat::kText, "line:string");
  file.path = Path::Parse("/rows.tar.gz");
  EXPECT_THAT([&] { file.Read("x"); }, FailsWith(".tar.gz files are not supported"));
}

TEST(Lzo, RandomBlocksStayInsideTheirOutput) {
  for (int round = 0; round < FuzzRounds(2000); ++round) {
    std::mt19937 random(round);
    std::vector<char> block(random() % 24);
    for (char& byte : block) byte = static_cast<char>(random() % 2 == 0 ? random() : random() % 24);
    block.insert(block.end(), {0x11, 0, 0});
    std::string room(64, '#');
    const auto size = DecompressLzo({block.data(), block.size()}, std::span(room).first(32));
    EXPECT_LE(size.value_or(0), 32U);
    EXPECT_EQ(room.substr(32), std::string(32, '#'));
  }
}

TEST(Compressor, EveryCodecReadsBack) {
  std::mt19937 random(6);
  std::string text;
  while (text.size() < 700'000) text += std::to_string(random());
  for (const char* name : {"gzip", "bzip2", "deflate", "snappy", "lz4", "zstd", "lzop"}) {
    for (const std::string_view plain : {std::string_view(text), std::string_view()}) {
      const std::string suffix(*CodecSuffix(name));
      const auto compressor = Compressor::New(suffix);
      ByteBuffer packed;
      for (std::size_t at = 0; at < plain.size(); at += 400'000)
        compressor->Append(plain.substr(at, 400'000), packed);
      compressor->Append("", packed);
      TestFile file(FileFormat::kText, "c:string");
      file.Store(packed.view());
      const auto input = file.files.Open(file.path);
      std::string read(plain.size() + 1, '\0');
      read.resize(StreamDecompressed(*input, "part" + suffix)->Read(read));
      EXPECT_TRUE(read == plain) << name;
    }
  }
}

}  // namespace
}  // namespace forage
