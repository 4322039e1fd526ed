#pragma once

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <functional>
#include <initializer_list>
#include <map>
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

  // It sorts after all UTF-8 text that starts with the prefix.
  static std::string EndOfPrefix(const std::string& prefix) { return prefix + '\xFF'; }

  // NULL reads as the empty text.
  std::vector<Row> Rows(const char* sql, Parameters parameters = {});
  // Runs a statement, and returns the first column of its rows.
  std::vector<std::string> Texts(const char* sql, Parameters parameters = {});
  void RunScript(const std::string& sql);
  // Whether the schema has a table, an index or a trigger of this name.
  bool Has(const std::string& name);
  // The statements of `work` see one state of the file, and lock it only once.
  void Read(const std::function<void()>& work);
  // All of `work` or none of it, durably. No other program writes meanwhile.
  void Write(const std::function<void()>& work);

 private:
  void Guarded(const std::function<void()>& action) const;

  std::string path_;
  std::optional<SQLite::Database> db_;
  std::map<std::string, SQLite::Statement, std::less<>> prepared_;
};

}  // namespace forage
