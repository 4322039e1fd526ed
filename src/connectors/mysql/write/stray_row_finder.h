#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"

namespace forage::mysql {

// MySQL decides whether the new rows match replace_where, but can only count those that do not.
// Where the condition is HiveQL too, this finds one of them for the message.
class StrayRowFinder {
 public:
  StrayRowFinder(const Settings& settings, Schema schema, const std::string& condition);

  void Look(const Batch& batch, std::int64_t first_row);

  // ", such as row 7 with day = '2021-03-02'", or nothing.
  const std::string& example() const { return example_; }

 private:
  void Keep(const Batch& batch, std::int64_t row, std::int64_t row_number);

  const Schema schema_;
  const Schema verdict_ = {{"matches", {TypeKind::kBoolean}}};
  std::optional<Calculator> calculator_;
  std::vector<std::size_t> used_columns_;
  std::string example_;
};

}  // namespace forage::mysql
