#include "transfer/import/run_identity.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "commit/step_hold.h"

namespace forage {
namespace {

// A source's name, and what else tells it from others before and after that.
struct SourceIdentity {
  std::string name;
  std::vector<std::string> before;
  std::vector<std::string> after;
};

SourceIdentity IdentityOf(const mysql::ReadRequest& read) {
  return {read.address.ToString(),
          read.selection.columns,
          {read.address.socket, read.selection.query, read.selection.where}};
}

SourceIdentity IdentityOf(const RecordRequest& records) {
  return {DescribeRecords(records), {RecordsIdentity(records)}};
}

// A server's table is the same source with --physical as without.
SourceIdentity IdentityOf(const innodb::PhysicalRequest& physical) {
  if (!physical.server) return {std::filesystem::absolute(physical.location), physical.columns};
  return IdentityOf(mysql::ReadRequest{*physical.server, {.columns = physical.columns}});
}

}  // namespace

Transaction::Options TransactionOptionsFor(const ImportRequest& request) {
  const SourceIdentity source =
      std::visit([](const auto& each) { return IdentityOf(each); }, request.source);
  Transaction::Options options{
      .description = fmt::format("forage import {} {}", source.name, request.target.ToString()),
      .once = request.once,
      .discards_rows = request.mode == ImportMode::kOverwrite};
  const bool may_be_repeated = request.mode != ImportMode::kAppend || request.increment ||
                               !request.key.empty() || !request.replace_where.empty() ||
                               !request.once.empty();
  if (may_be_repeated) return options;
  std::vector<std::string> parts = source.before;
  parts.push_back(options.description);
  parts.insert(parts.end(), source.after.begin(), source.after.end());
  for (const PartitionSpec& spec : request.shape.partition_by) parts.push_back(spec.expression);
  // A hash, since the user's SQL may hold secrets.
  options.token = fmt::format("{:x}", StableHash(Join(parts, "\n")));
  const auto* records = std::get_if<RecordRequest>(&request.source);
  if (records != nullptr && !records->web && records->is_on_machine)
    options.batch = UnchangedFilesKey(records->location);
  return options;
}

}  // namespace forage
