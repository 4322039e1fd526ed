#include "connectors/mysql/collation.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.h"
#include "connectors/mysql/select_statement.h"

namespace forage::mysql {
namespace {

// Others weigh pairs of letters together, as Czech does "ch", or weigh accents after all letters.
bool WeighsEachCharacter(std::string_view collation) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "_bin", "_general_ci", "_unicode_ci", "_unicode_520_ci", "utf8mb4_0900_ai_ci",
          "latin1_swedish_ci", "gbk_chinese_ci", "gb2312_chinese_ci", "big5_chinese_ci"},
      [&](std::string_view end) { return collation.ends_with(end); });
}

std::string_view FirstCharacter(std::string_view text) {
  return text.substr(0, std::max(std::countl_one(static_cast<unsigned char>(text[0])), 1));
}

}  // namespace

std::string CollationName::Literal(std::string_view text) const {
  return fmt::format("CONVERT({} USING {}) COLLATE {}", QuoteText(text), QuoteName(character_set),
                     QuoteName(collation));
}

std::vector<std::optional<CollationName>> ReadCollations(Connection& connection,
                                                         const Address& shard,
                                                         const Selection& selection,
                                                         const std::vector<std::string>& columns) {
  std::vector<std::optional<CollationName>> names(columns.size());
  if (!connection.server().has_collations) return names;
  std::vector<std::string> list;
  list.reserve(columns.size());
  // An aggregate gives a row even though none is read.
  for (const std::string& column : columns)
    list.push_back(fmt::format("COLLATION(MAX({}))", QuoteName(column)));
  const std::vector<std::string> row =
      connection.Query(SelectFrom(shard, selection, Join(list, ", ")) + " AND FALSE").at(0);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    // A collation's name starts with its character set's. TiDB has no CHARSET() to ask with.
    if (row[i] != "binary") names[i] = {row[i].substr(0, row[i].find('_')), row[i]};
  }
  return names;
}

Collation::Collation(Connection& connection, CollationName name)
    : server_(connection.address()),
      name_(std::move(name)),
      pads_with_spaces_(connection.Query(fmt::format("SELECT {} = {}", name_.Literal("a"),
                                                     name_.Literal("a ")))[0][0] == "1"),
      weighs_each_character_(WeighsEachCharacter(name_.collation)) {
  if (!weighs_each_character_) return;
  std::vector<std::string> ascii;
  ascii.reserve(128);
  for (int code = 0; code < 128; ++code) ascii.emplace_back(1, static_cast<char>(code));
  ascii_weights_ = AskCharacterWeights(connection, ascii);
}

std::vector<std::string> Collation::SortKeys(std::vector<std::string_view> texts) {
  if (!weighs_each_character_) {
    for (std::string_view& text : texts) {
      if (pads_with_spaces_) text = text.substr(0, text.find_last_not_of(' ') + 1);
    }
    Connection connection(server_);
    return AskWeights(connection, texts);
  }
  LearnCharacters(texts);
  const std::shared_lock lock(mutex_);
  std::vector<std::string> keys;
  keys.reserve(texts.size());
  for (const std::string_view text : texts) keys.push_back(JoinWeights(text));
  return keys;
}

std::vector<std::string> Collation::AskWeights(Connection& connection,
                                               const std::vector<std::string_view>& texts) const {
  // Below the server's least max_allowed_packet, and its limit of columns.
  constexpr std::size_t kStatementBytes = 64 << 10;
  std::vector<std::string> weights;
  while (weights.size() < texts.size()) {
    std::string sql;
    for (std::size_t i = weights.size(); i < texts.size() && sql.size() < kStatementBytes; ++i)
      sql += fmt::format("{} WEIGHT_STRING({}) w", sql.empty() ? "SELECT" : ",",
                         name_.Literal(texts[i]));
    std::ranges::move(connection.Query(sql).at(0), std::back_inserter(weights));
  }
  return weights;
}

std::vector<std::string> Collation::AskCharacterWeights(
    Connection& connection, const std::vector<std::string>& characters) const {
  // A letter follows each, so that no server takes a space for padding.
  std::vector<std::string> texts = characters;
  texts.emplace_back();
  for (std::string& text : texts) text += 'x';
  std::vector<std::string> weights = AskWeights(connection, {texts.begin(), texts.end()});
  const std::size_t letter_bytes = weights.back().size();
  weights.pop_back();
  for (std::string& weight : weights) weight.resize(weight.size() - letter_bytes);
  return weights;
}

void Collation::LearnCharacters(const std::vector<std::string_view>& texts) {
  std::set<std::string> unknown;
  {
    const std::shared_lock lock(mutex_);
    for (std::string_view text : texts) {
      while (!text.empty()) {
        const std::string_view character = FirstCharacter(text);
        text.remove_prefix(character.size());
        if (static_cast<unsigned char>(character[0]) >= 128 &&
            !other_weights_.contains(std::string(character)))
          unknown.emplace(character);
      }
    }
  }
  if (unknown.empty()) return;
  const std::vector<std::string> characters(unknown.begin(), unknown.end());
  Connection connection(server_);
  std::vector<std::string> weights = AskCharacterWeights(connection, characters);
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < characters.size(); ++i)
    other_weights_.try_emplace(characters[i], std::move(weights[i]));
}

std::string Collation::JoinWeights(std::string_view text) const {
  std::string key;
  std::size_t unpadded_size = 0;
  while (!text.empty()) {
    const std::string_view character = FirstCharacter(text);
    text.remove_prefix(character.size());
    const auto first_byte = static_cast<unsigned char>(character[0]);
    const std::string& weight =
        first_byte < 128 ? ascii_weights_[first_byte] : other_weights_.at(std::string(character));
    key += weight;
    if (!weight.empty() && weight != ascii_weights_[' ']) unpadded_size = key.size();
  }
  if (pads_with_spaces_) key.resize(unpadded_size);
  return key;
}

}  // namespace forage::mysql
