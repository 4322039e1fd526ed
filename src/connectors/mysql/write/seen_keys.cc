#include "connectors/mysql/write/seen_keys.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include "base/text.h"
#include "connectors/mysql/collation.h"

namespace forage::mysql {
namespace {

constexpr std::size_t kWeightQueryBytes = 48 << 10;

SQLite::Database NewKeyFile() {
  SQLite::Database file("", SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  file.exec(
      "PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; BEGIN;"
      "CREATE TABLE seen (weight BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID");
  return file;
}

std::string InCollation(std::string_view text, const TargetColumn& column) {
  return CollationName{column.charset, column.collation}.Literal(text);
}

}  // namespace

struct SeenKeys::File {
  SQLite::Database database = NewKeyFile();
  SQLite::Statement insert{database, "INSERT OR IGNORE INTO seen VALUES (?, ?)"};
  SQLite::Statement find{database, "SELECT number FROM seen WHERE weight = ?"};
};

SeenKeys::SeenKeys(Connection& connection, const WritePlan& plan)
    : connection_(connection), plan_(plan), file_(std::make_unique<File>()) {}

SeenKeys::~SeenKeys() = default;

void SeenKeys::Add(const RowBlock& block) {
  try {
    Insert(block);
  } catch (const SQLite::Exception& failure) {
    throw Error({"the temporary file of the upsert's keys", failure.what(),
                 "free space in TMPDIR, or set it to another folder"});
  }
}

void SeenKeys::Insert(const RowBlock& block) {
  std::vector<std::string> keys(block.rows());
  for (const std::size_t column : plan_.key) {
    const std::vector<std::string> weights = Weights(block, column);
    for (std::size_t row = 0; row < keys.size(); ++row) {
      keys[row] += fmt::format("{}:{}", weights[row].size(), weights[row]);
    }
  }
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const std::int64_t number = block.first_row() + static_cast<std::int64_t>(row);
    const auto size = static_cast<int>(keys[row].size());
    file_->insert.reset();
    file_->insert.bind(1, keys[row].data(), size);
    file_->insert.bind(2, number);
    if (file_->insert.exec() == 1) continue;
    file_->find.bind(1, keys[row].data(), size);
    file_->find.executeStep();
    std::vector<std::string> values;
    values.reserve(plan_.key.size());
    for (const std::size_t column : plan_.key) {
      values.push_back(plan_.columns[column].name + " = " + Quoted(*block.CellAt(row, column)));
    }
    throw Error({RowPlace(number),
                 fmt::format("duplicate key: MySQL takes {} for the key of {} too",
                             Join(values, ", "), RowPlace(file_->find.getColumn(0).getInt64())),
                 "export one row for each key, as with row_number() in --query"});
  }
}

// Bytes that are equal where the server takes the values for equal.
std::vector<std::string> SeenKeys::Weights(const RowBlock& block, std::size_t column) {
  const TargetColumn& target = plan_.columns[column];
  std::vector<std::string> weights(block.rows());
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = *block.CellAt(row, column);
  if (!target.HoldsText()) return weights;
  const auto space = connection_
                         .Query(fmt::format("SELECT {0} = {1}, WEIGHT_STRING({1})",
                                            InCollation("", target), InCollation(" ", target)))
                         .at(0);
  const bool ignores_final_spaces = space.at(0) == "1";
  for (std::string& text : weights) {
    if (ignores_final_spaces) text.erase(text.find_last_not_of(' ') + 1);
  }
  if (target.collation.ends_with("_bin")) return weights;
  for (std::size_t row = 0; row < weights.size();) {
    std::string sql;
    for (std::size_t next = row; next < weights.size() && sql.size() < kWeightQueryBytes; ++next) {
      sql += fmt::format("{} WEIGHT_STRING({}) AS w", sql.empty() ? "SELECT" : ",",
                         InCollation(weights[next], target));
    }
    Connection::Rows result = connection_.Query(sql);
    for (std::string& weight : result.at(0)) {
      while (ignores_final_spaces && !space.at(1).empty() && weight.ends_with(space[1])) {
        weight.resize(weight.size() - space[1].size());
      }
      weights[row++] = std::move(weight);
    }
  }
  return weights;
}

}  // namespace forage::mysql
