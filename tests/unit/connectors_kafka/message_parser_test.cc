#include "connectors/kafka/message_parser.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "support/errors.h"
#include "support/fuzz_rounds.h"

namespace forage::kafka {
namespace {

std::string RandomText(std::mt19937& random, const std::vector<std::string>& pieces) {
  std::string text;
  for (auto left = random() % 8; left > 0; --left) text += pieces[random() % pieces.size()];
  return text;
}

const MessageFormat kThreeCells = {.kind = MessageKind::kDelimited, .field_names = {"a", "b", "c"}};

TEST(MessageParser, ReadsBackAnyCells) {
  std::mt19937 random(1);
  MessageParser parser(kThreeCells);
  for (int round = FuzzRounds(2000); round > 0; --round) {
    std::vector<std::optional<std::string>> cells(3);
    std::vector<std::string> written(3);
    for (std::size_t i = 0; i < 3; ++i) {
      if (random() % 5 == 0) continue;
      const std::string& text = cells[i].emplace(RandomText(random, {"\"", ",", "\n", "x", "汉"}));
      const bool is_plain = !text.empty() && text.find_first_of("\",\n") == std::string::npos;
      written[i] = is_plain ? text : '"' + ReplaceAll(text, "\"", "\"\"") + '"';
    }
    const std::string message = Join(written, ",") + (round % 2 == 0 ? "\r\n" : "");
    std::vector<std::optional<std::string>> read;
    parser.Parse(message)[0].ForEachItem([&](const TextValue& cell) {
      read.emplace_back();
      if (cell.kind != TextValue::Kind::kNull) read.back() = cell.text;
    });
    ASSERT_EQ(read, cells) << message;
  }
}

TEST(MessageParser, AnyBytesGiveAnObjectOrAnError) {
  std::mt19937 random(2);
  int objects = 0;
  for (const MessageFormat& format : {kThreeCells, MessageFormat()}) {
    MessageParser parser(format);
    for (int round = FuzzRounds(2000); round > 0; --round) {
      const std::string message =
          RandomText(random, {"{", "}", "\"", ",", "\"k\":", "1", "[", "]", " ", "\xFF", {'\0'}});
      try {
        const std::span<TextValue> record = parser.Parse(message);
        ASSERT_EQ(record[0].kind, TextValue::Kind::kObject) << message;
        ASSERT_EQ(record[0].span, record.size()) << message;
        ++objects;
      } catch (const Error& error) {
        ASSERT_TRUE(IsValidUtf8(error.what()));
      }
    }
  }
  EXPECT_GT(objects, 10);
}

TEST(MessageParser, SplitsAtALongDelimiter) {
  MessageFormat format = kThreeCells;
  format.delimiter = "|+|";
  MessageParser parser(format);
  const std::span<TextValue> record = parser.Parse(R"(a|b|+||+|"c|+|d")");
  EXPECT_EQ(record[1].text, "a|b");
  EXPECT_EQ(record[2].kind, TextValue::Kind::kNull);
  EXPECT_EQ(record[3].text, "c|+|d");
}

TEST(MessageParser, RefusesStrayQuotes) {
  MessageParser parser(kThreeCells);
  for (const char* message : {R"(1,2,"x)", R"(1,"x"y,3)", R"(1,2,"x"")"})
    EXPECT_THAT([&] { parser.Parse(message); }, FailsWith("--no-quotes"));
}

}  // namespace
}  // namespace forage::kafka
