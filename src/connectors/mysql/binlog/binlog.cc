#include "connectors/mysql/binlog/binlog.h"

#include <algorithm>
#include <set>

#include "connectors/mysql/binlog/reader.h"
#include "connectors/mysql/binlog/stored_table.h"
#include "connectors/mysql/binlog/table_copy.h"
#include "connectors/mysql/shards.h"

namespace forage::binlog {
namespace {

class Binlog : public ChangeLog {
 public:
  explicit Binlog(BinlogSource source) : source_(std::move(source)) {}

  std::string Check() override {
    Server server(source_);
    return CheckServer(server);
  }

  std::vector<std::string> ListTables() override {
    const mysql::Address& address = source_.request.address;
    Server server(source_);
    std::set<std::string> names;
    for (const mysql::ListedTable& table : ListMatches(server.connection(), address)) {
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

  LogPosition End() override { return Server(source_).End().Stored(); }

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
  const BinlogSource source_;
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
