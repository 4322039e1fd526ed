#pragma once

#include <SQLiteCpp/Database.h>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

namespace forage {

// The connection to catalog.db. Its failures are Errors that name the file.
class SqliteFile {
 public:
  using Parameters = std::initializer_list<std::string>;
  using Row = std::vector<std::string>;

  explicit SqliteFile(std::string path);

  const std::string& path() const { return path_; }

  // NULL reads as the empty text.
  std::vector<Row> Rows(const char* sql, Parameters parameters = {});
  // Runs a statement, and returns the first column of its rows.
  std::vector<std::string> Texts(const char* sql, Parameters parameters = {});
  void RunScript(const std::string& sql);
  // All of `work` or none of it, durably. No other program writes meanwhile.
  void Write(const std::function<void()>& work);

 private:
  void Guarded(const std::function<void()>& action) const;

  std::string path_;
  std::optional<SQLite::Database> db_;
};

}  // namespace forage
