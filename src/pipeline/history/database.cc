#include "pipeline/history/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "pipeline/history/run_files.h"

namespace forage::pipeline {
namespace {

constexpr int kHistoryVersion = 1;

constexpr const char* kHistorySchema = R"(
  CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, pipeline TEXT NOT NULL, name TEXT, command TEXT,
    started_by TEXT, logical_time TEXT, logical_seconds INTEGER, token TEXT,
    status TEXT, row_count INTEGER, started INTEGER, ended INTEGER, error TEXT);
  CREATE INDEX IF NOT EXISTS runs_by_pipeline ON runs (pipeline, id);
  CREATE TABLE IF NOT EXISTS steps (
    run INTEGER, name TEXT, position INTEGER, action TEXT, depends TEXT, writes TEXT,
    attempts INTEGER, status TEXT, row_count INTEGER, started INTEGER, ended INTEGER, error TEXT,
    PRIMARY KEY (run, name));
  CREATE TABLE IF NOT EXISTS schedules (pipeline TEXT PRIMARY KEY, handled_until INTEGER);
)";

constexpr auto kStatusNames = std::to_array<std::string_view>(
    {"waiting", "running", "succeeded", "failed", "unknown", "skipped", "interrupted"});

}  // namespace

std::string_view StatusName(Status status) {
  return kStatusNames[static_cast<std::size_t>(status)];
}

std::string Shortened(const std::string& text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && (text[max_bytes] & 0xC0) == 0x80) --max_bytes;
  return text.substr(0, max_bytes) + "…";
}

std::filesystem::path HistoryDatabase::FileIn(const std::filesystem::path& home) {
  return RunsFolder(home) / "history.db";
}

HistoryDatabase::HistoryDatabase(const std::filesystem::path& home, bool is_durable)
    : file_(FileIn(home)) {
  MakeRunsFolder(home);
  try {
    connection_.emplace(file_, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                        is_durable ? 60'000 : 2000);
    // Every command opens the history, so closing it must cost no sync, and opening it no long log.
    sqlite3_db_config(connection_->getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    connection_->exec(fmt::format("PRAGMA synchronous = {}; PRAGMA wal_autocheckpoint = 100",
                                  is_durable ? "FULL" : "NORMAL"));
    const int version = connection_->execAndGet("PRAGMA user_version").getInt();
    if (version == 0) CreateTables();
    if (version > kHistoryVersion) {
      throw Error(
          {.place = file_, .cause = "a newer forage wrote this history", .fix = "use that one"});
    }
  } catch (const SQLite::Exception& error) {
    throw Failure(error);
  }
}

void HistoryDatabase::CreateTables() {
  // SQLite does not wait for another process that is changing the mode too.
  for (int tries = 0;
       tries < 200 && connection_->tryExec("PRAGMA journal_mode = WAL") == SQLITE_BUSY; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  SQLite::Transaction transaction(*connection_, SQLite::TransactionBehavior::IMMEDIATE);
  connection_->exec(fmt::format("{} PRAGMA user_version = {}", kHistorySchema, kHistoryVersion));
  transaction.commit();
}

Error HistoryDatabase::Failure(const SQLite::Exception& error) const {
  const bool is_damaged =
      error.getErrorCode() == SQLITE_CORRUPT || error.getErrorCode() == SQLITE_NOTADB;
  return Error({.place = file_,
                .cause = fmt::format("cannot use the history of runs: {}", error.what()),
                .fix = is_damaged ? "move its folder away to start a new one"
                                  : "check its folder's permissions and free space"});
}

void BindOutcome(SQLite::Statement& statement, int first_index, const Outcome& outcome) {
  int index = first_index;
  statement.bind(index++, std::string(StatusName(outcome.status)));
  for (const auto& number : {outcome.rows, outcome.started_millis, outcome.ended_millis}) {
    number ? statement.bind(index++, *number) : statement.bind(index++);
  }
  statement.bind(index, Shortened(outcome.error, kStoredTextMaxBytes));
}

Outcome ReadOutcome(const SQLite::Statement& statement, int first_column) {
  const auto number = [&](int offset) {
    const SQLite::Column column = statement.getColumn(first_column + offset);
    return column.isNull() ? std::nullopt : std::optional(column.getInt64());
  };
  const auto name = std::ranges::find(kStatusNames, statement.getColumn(first_column).getString());
  return {.status = name == kStatusNames.end() ? Status::kUnknown
                                               : static_cast<Status>(name - kStatusNames.begin()),
          .rows = number(1),
          .started_millis = number(2),
          .ended_millis = number(3),
          .error = statement.getColumn(first_column + 4).getString()};
}

}  // namespace forage::pipeline
