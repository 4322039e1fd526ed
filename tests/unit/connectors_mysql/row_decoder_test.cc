#include "connectors/mysql/row_decoder.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "support/errors.h"
#include "support/fuzz_rounds.h"
#include "support/shown_rows.h"

namespace forage::mysql {
namespace {

using namespace std::string_literals;

RowDecoder DecoderOf(const Schema& schema, const std::vector<WireForm>& forms) {
  std::vector<RowDecoder::Field> fields;
  fields.reserve(schema.size());
  for (std::size_t i = 0; i < schema.size(); ++i) {
    fields.push_back({{.column = schema[i], .form = forms[i], .width_bytes = 4, .width_bits = 9}});
  }
  return RowDecoder(fields);
}

TEST(RowDecoder, RefusesTextThatIsValidOnlyEndToEnd) {
  RowDecoder decoder = DecoderOf(SchemaOf("s:string"), {WireForm::kText});
  decoder.Decode("\0\0\2\xE6\xB9"s);
  decoder.Decode("\0\0\1\x96"s);
  EXPECT_THAT([&] { decoder.Finish(); }, FailsWith("row 1, column s"));
}

// One row of the text protocol, as it is shown. "NULL" stands for NULL.
std::string DecodedText(const std::string& type, WireForm form, const std::string& value) {
  const Schema schema = SchemaOf("c:" + type);
  RowDecoder decoder = DecoderOf(schema, {form});
  decoder.DecodeText(value == "NULL" ? "\xFB" : static_cast<char>(value.size()) + value);
  Rows rows;
  AddShownRows(schema, *decoder.Finish(), rows);
  return rows.at(0);
}

TEST(RowDecoder, TextThatIsNotOfItsTypeIsRefused) {
  EXPECT_EQ(DecodedText("int", WireForm::kInteger, "-2147483648"), "-2147483648");
  EXPECT_EQ(DecodedText("int", WireForm::kInteger, "NULL"), "NULL");
  for (const char* value : {"2147483648", "1.5", "", "1 "}) {
    EXPECT_THAT([&] { DecodedText("int", WireForm::kInteger, value); }, FailsWith("column c"));
  }
  for (const char* value : {"2021-02-30 00:00:00", "2021-02-03", "2021-02-03 00:00:00+08:00",
                            "2021-02-03 00:00:00.1234567"}) {
    EXPECT_THAT([&] { DecodedText("timestamp", WireForm::kDateTime, value); },
                FailsWith("column c"));
  }
}

TEST(RowDecoder, EveryTimeInTextKeepsItsValue) {
  std::mt19937 random(7);
  for (int round = FuzzRounds(1000); round > 0; --round) {
    const auto below = [&](unsigned limit) { return random() % limit; };
    std::string text = fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}", 1 + below(9999),
                                   1 + below(12), 1 + below(28), below(24), below(60), below(60));
    if (const auto digits = below(7); digits > 0)
      text += fmt::format(".{:05}", below(100000)).substr(0, digits) + '7';
    ASSERT_EQ(DecodedText("timestamp", WireForm::kDateTime, text), text);
  }
}

TEST(RowDecoder, ADamagedPacketGivesAValidRowOrAnError) {
  const Schema schema = SchemaOf("i:int,s:string,m:decimal(4,1),ts:timestamp,t:string,b:bigint");
  const std::vector forms = {WireForm::kInteger,  WireForm::kText, WireForm::kDecimalText,
                             WireForm::kDateTime, WireForm::kTime, WireForm::kBits};
  const std::string sound = "\0\0\7\0\0\0\3湖\4-1.5\7\xE5\7\3\17\1\2\3\10\1\1\0\0\0\2\3\4\2\1\2"s;
  const auto decode = [&](const std::string& packet) {
    RowDecoder decoder = DecoderOf(schema, forms);
    decoder.Decode(packet);
    Rows rows;
    AddShownRows(schema, *decoder.Finish(), rows);
    return rows.at(0);
  };
  ASSERT_EQ(decode(sound), "7|湖|-1.5|2021-03-15 01:02:03|-26:03:04|258");

  const int rounds = FuzzRounds(3000);
  std::mt19937 random(5);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string packet = sound;
    packet[random() % packet.size()] = static_cast<char>(random());
    if (random() % 4 == 0) packet.resize(random() % packet.size());
    try {
      decode(packet);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 4);
}

}  // namespace
}  // namespace forage::mysql
