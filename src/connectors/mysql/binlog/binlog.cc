#include "connectors/mysql/binlog/binlog.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/cancellation.h"
#include "base/job.h"
#include "connectors/mysql/binlog/reader.h"
#include "connectors/mysql/binlog/stored_table.h"
#include "connectors/mysql/binlog/table_copy.h"
#include "connectors/mysql/shards.h"

namespace forage::binlog {
namespace {

class Binlog : public ChangeLog {
 public:
  explicit Binlog(BinlogSource source) : source_(std::move(source)) {}

  std::string Check() override { return Ask(CheckServer); }

  std::vector<std::string> ListTables() override {
    const mysql::Address& address = source_.request.address;
    const auto list = [&](Server& server) { return ListMatches(server.connection(), address); };
    std::set<std::string> names;
    for (const mysql::ListedTable& table : Ask(list)) {
      if (!table.IsDerived())
        names.insert(address.table.empty() ? table.address.table : address.table);
    }
    const auto is_working_table = [&](const std::string& name) {
      const auto working = address.table.empty() ? WorkingTable::Of(name) : std::nullopt;
      const auto exists = [&](const std::string& original) { return names.contains(original); };
      return working && (working->is_certain || std::ranges::any_of(working->originals, exists));
    };
    std::vector<std::string> tables;
    std::ranges::remove_copy_if(names, std::back_inserter(tables), is_working_table);
    return tables;
  }

  std::unique_ptr<TableCopy> Copy(const std::string& table) override {
    return NewTableCopy(source_, table);
  }

  LogPosition End() override {
    return Ask([](Server& server) { return server.End().Stored(); });
  }

  std::unique_ptr<LogReader> Read(LogRequest request) override {
    return OpenReader(source_, request);
  }

  bool HasReached(const LogPosition& position, const LogPosition& other) const override {
    return position == other || Position::Of(position).HasReached(Position::Of(other));
  }

  LoggedTable Restore(const std::string& stored) const override {
    StoredTable table = StoredTable::Parse(stored);
    return {std::move(table.name), std::move(table.columns), std::move(table.key), stored};
  }

 private:
  // Questions in quick succession share a connection, which is much of a short run's cost.
  template <typename Question>
  std::invoke_result_t<Question, Server&> Ask(Question question) {
    if (&Job::Current() != job_) {
      Server server(source_);
      return question(server);
    }
    const std::lock_guard lock(mutex_);
    const auto now = std::chrono::steady_clock::now();
    try {
      if (shared_ && now < connected_at_ + std::chrono::seconds(1)) return question(*shared_);
    } catch (const Error&) {
      ThrowIfCancelled();  // Otherwise a new connection shows whether the fault lasts.
    }
    connected_at_ = now;
    return question(shared_.emplace(source_));
  }

  const BinlogSource source_;
  const Job* const job_ = &Job::Current();  // A connection is cancelled with the job that made it.
  std::mutex mutex_;                        // Guards the two below.
  std::optional<Server> shared_;
  std::chrono::steady_clock::time_point connected_at_;
};

}  // namespace

std::shared_ptr<ChangeLog> OpenBinlog(const mysql::ReadRequest& request,
                                      const std::filesystem::path& scratch_folder) {
  const mysql::Selection& selection = request.selection;
  if (!selection.query.empty() || !selection.where.empty() || !selection.columns.empty()) {
    throw UsageError({.cause = "the binlog is followed for whole tables",
                      .fix = "leave out --query, --where and --columns"});
  }
  return std::make_shared<Binlog>(BinlogSource{request, scratch_folder});
}

}  // namespace forage::binlog
