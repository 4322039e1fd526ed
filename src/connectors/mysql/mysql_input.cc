#include "connectors/mysql/mysql_input.h"

#include <algorithm>

#include "base/text.h"
#include "connectors/mysql/binlog/binlog.h"
#include "connectors/mysql/collated_keys.h"
#include "connectors/mysql/incremental/new_rows.h"
#include "connectors/mysql/shards.h"
#include "types/projection.h"

namespace forage::mysql {
namespace {

// The unique keys that all the shards have, in lower case.
std::vector<std::vector<std::string>> SharedKeys(const Address& address) {
  const std::vector<Address> shards = ListShards(address);
  Connection connection(shards.front());
  std::vector<std::vector<std::string>> keys;
  for (const Address& shard : shards) {
    std::vector<std::vector<std::string>> own = UniqueKeys(connection, shard);
    for (std::vector<std::string>& key : own) std::ranges::transform(key, key.begin(), ToLower);
    if (&shard == &shards.front()) keys = own;
    std::erase_if(keys, [&](const auto& key) { return std::ranges::count(own, key) == 0; });
  }
  return keys;
}

void NarrowTo(const Reread& reread, ReadRequest& request) {
  Selection& selection = request.selection;
  if (selection.query.empty()) {  // A query keeps all of its columns.
    selection.columns = reread.columns;
    std::erase_if(selection.columns, [&](const std::string& name) {
      return EqualsIgnoreCase(name, request.shard_column);
    });
  }
  if (reread.ignores_filter) selection.where.clear();
  if (reread.not_all_null.empty()) return;
  std::vector<std::string> tests = reread.not_all_null;
  for (std::string& test : tests) test = QuoteName(test) + " IS NOT NULL";
  for (const Address& shard : ListShards(request.address))
    selection.bounds[selection.query.empty() ? ShardName(shard) : ""] = Join(tests, " OR ");
}

class MysqlInput : public Input {
 public:
  MysqlInput(ReadRequest request, std::optional<Increment> increment)
      : request_(std::move(request)) {
    const Address& address = request_.address;
    const Selection& selection = request_.selection;
    facts_.name = address.ToString();
    facts_.noun = "MySQL";
    facts_.is_query = !selection.query.empty();
    facts_.is_database = !facts_.is_query && address.table.empty();
    facts_.is_sharded = address.HasWildcards();
    facts_.shard_column = request_.shard_column;
    facts_.is_filtered = !selection.where.empty();
    facts_.columns = selection.columns;
    if (facts_.is_database) {
      facts_.identity_suffix = {address.socket, selection.where};
    } else {
      facts_.identity_prefix = selection.columns;
      facts_.identity_suffix = {address.socket, selection.query, selection.where};
    }
    if (increment) facts_.checkpoint = CheckpointKind::kBookmark;
    facts_.increment = std::move(increment);
  }

  std::unique_ptr<Read> Open(Warehouse& warehouse, const ReadPlan& plan) override {
    ReadRequest request = WithShardColumn(plan.shard_column);
    request.counts_unfit_values = plan.counts_unfit_values;
    request.reads_definition = plan.wants_native_table;
    if (plan.reread) NarrowTo(*plan.reread, request);
    return plan.increment ? OpenNewRows(request, plan, warehouse.settings().home)
                          : OpenSource(request);
  }

  std::vector<std::string> FindKey(std::string_view cursor) override {
    if (facts_.is_query) return {};
    const std::vector<std::vector<std::string>> keys = SharedKeys(request_.address);
    const auto is_read = [&](const std::string& name) {
      return facts_.columns.empty() || HasName(facts_.columns, name);
    };
    auto found = std::ranges::find_if(
        keys, [&](const auto& key) { return std::ranges::all_of(key, is_read); });
    if (found == keys.end())
      found = std::ranges::find_if(keys, [&](const auto& key) { return HasName(key, cursor); });
    return found == keys.end() ? std::vector<std::string>() : *found;
  }

  std::unique_ptr<KeyDigests> CompareKeys(Schema key, const std::string& shard_column) override {
    return std::make_unique<CollatedKeys>(std::move(key), WithShardColumn(shard_column));
  }

  std::vector<SourceTable> ListTables(Warehouse& /*warehouse*/) override {
    std::map<std::string, bool> holds_own_rows;  // Sharded databases have each name many times.
    for (const ListedTable& table : MatchTables(request_.address))
      holds_own_rows[table.address.table] |= !table.IsDerived();
    std::vector<SourceTable> tables;
    tables.reserve(holds_own_rows.size());
    for (const auto& [name, holds_rows] : holds_own_rows) tables.push_back({name, !holds_rows});
    return tables;
  }

  std::unique_ptr<Input> OfTable(const std::string& name) const override {
    ReadRequest request = request_;
    request.address.table = name;
    return NewInput(std::move(request), facts_.increment);
  }

  std::shared_ptr<ChangeLog> OpenChangeLog(Warehouse& warehouse) override {
    return binlog::OpenBinlog(request_, warehouse.settings().home);
  }

 private:
  ReadRequest WithShardColumn(const std::string& column) const {
    ReadRequest request = request_;
    if (!column.empty()) request.shard_column = column;
    return request;
  }

  const ReadRequest request_;
};

}  // namespace

std::unique_ptr<Input> NewInput(ReadRequest request, std::optional<Increment> increment) {
  return std::make_unique<MysqlInput>(std::move(request), std::move(increment));
}

}  // namespace forage::mysql
