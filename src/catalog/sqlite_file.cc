#include "catalog/sqlite_file.h"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <memory>

#include "base/error.h"

namespace forage {

SqliteFile::SqliteFile(std::string path) : path_(std::move(path)) {
  constexpr int kBusyTimeoutMillis = 120'000;
  Guarded([&] {
    db_.emplace(path_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, kBusyTimeoutMillis);
    db_->exec("PRAGMA synchronous = EXTRA");
  });
}

std::vector<SqliteFile::Row> SqliteFile::Rows(const char* sql, Parameters parameters) {
  std::vector<Row> rows;
  Guarded([&] {
    auto prepared = prepared_.find(sql);
    if (prepared == prepared_.end()) prepared = prepared_.try_emplace(sql, *db_, sql).first;
    // A statement holds its lock on the file until it is reset.
    const std::unique_ptr<SQLite::Statement, void (*)(SQLite::Statement*)> running(
        &prepared->second, [](SQLite::Statement* used) { used->tryReset(); });
    SQLite::Statement& statement = *running;
    int index = 0;
    for (const std::string& parameter : parameters) statement.bindNoCopy(++index, parameter);
    while (statement.executeStep()) {
      Row& row = rows.emplace_back();
      for (int i = 0; i < statement.getColumnCount(); ++i)
        row.push_back(statement.getColumn(i).getString());
    }
  });
  return rows;
}

std::vector<std::string> SqliteFile::Texts(const char* sql, Parameters parameters) {
  std::vector<std::string> texts;
  for (Row& row : Rows(sql, parameters)) texts.push_back(std::move(row.front()));
  return texts;
}

void SqliteFile::RunScript(const std::string& sql) {
  Guarded([&] { db_->exec(sql); });
}

bool SqliteFile::Has(const std::string& name) {
  return !Texts("SELECT 1 FROM sqlite_master WHERE name = ?", {name}).empty();
}

void SqliteFile::Read(const std::function<void()>& work) {
  if (sqlite3_get_autocommit(db_->getHandle()) == 0) return work();
  Guarded([&] {
    SQLite::Transaction transaction(*db_, SQLite::TransactionBehavior::DEFERRED);
    work();
    transaction.commit();
  });
}

void SqliteFile::Write(const std::function<void()>& work) {
  Guarded([&] {
    SQLite::Transaction transaction(*db_, SQLite::TransactionBehavior::IMMEDIATE);
    work();
    try {
      transaction.commit();
    } catch (const SQLite::Exception& error) {
      // The last sync comes after the point of no return.
      if (error.getExtendedErrorCode() != SQLITE_IOERR_DIR_FSYNC) throw;
      throw CommitUnknown({.place = path_, .cause = error.what()});
    }
  });
}

void SqliteFile::Guarded(const std::function<void()>& action) const {
  try {
    action();
  } catch (const SQLite::Exception& error) {
    const bool is_locked = error.getErrorCode() == SQLITE_BUSY;
    throw Error({.place = path_,
                 .cause = fmt::format("cannot use the catalog: {}", error.what()),
                 .fix = is_locked ? "end the program that has it open; Spark holds it unless its "
                                    "catalog has jdbc.init-catalog-tables=false"
                                  : "check the file's disk space and permissions"});
  }
}

}  // namespace forage
