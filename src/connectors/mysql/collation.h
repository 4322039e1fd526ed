#pragma once

#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "connectors/mysql/connection.h"
#include "connectors/mysql/read_request.h"

namespace forage::mysql {

struct CollationName {
  std::string character_set;
  std::string collation;

  // SQL for the text in this collation.
  std::string Literal(std::string_view text) const;

  auto operator<=>(const CollationName&) const = default;
};

// Of these columns of the shard, or of the selection's query. Nothing for one that is not text.
std::vector<std::optional<CollationName>> ReadCollations(Connection& connection,
                                                         const Address& shard,
                                                         const Selection& selection,
                                                         const std::vector<std::string>& columns);

// Tells which texts the server takes for equal, by the weights that the server gives them.
class Collation {
 public:
  Collation(Connection& connection, CollationName name);

  // Bytes that are equal exactly where the UTF-8 texts are. Safe from any thread.
  std::vector<std::string> SortKeys(std::vector<std::string_view> texts);

 private:
  std::vector<std::string> AskWeights(Connection& connection,
                                      const std::vector<std::string_view>& texts) const;
  std::vector<std::string> AskCharacterWeights(Connection& connection,
                                               const std::vector<std::string>& characters) const;
  void LearnCharacters(const std::vector<std::string_view>& texts);
  std::string JoinWeights(std::string_view text) const;

  Address server_;
  CollationName name_;
  bool pads_with_spaces_;
  // Whether a text's weight is that of its characters in a row, so that they can be remembered.
  bool weighs_each_character_;
  std::vector<std::string> ascii_weights_;
  std::shared_mutex mutex_;  // Guards other_weights_.
  std::unordered_map<std::string, std::string> other_weights_;
};

}  // namespace forage::mysql
