#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "connectors/interface/input.h"
#include "connectors/mysql/address.h"
#include "connectors/mysql/type_mapping.h"

namespace forage::mysql {

inline constexpr int kJobsMax = 64;

struct RateLimit {
  double per_second = 0;
  bool counts_bytes = false;  // Otherwise rows.
};

// Either `query`, or the address's table with `columns` and `where`.
struct Selection {
  std::string query;
  std::vector<std::string> columns;  // Empty for all.
  std::string where;
  // One more condition for a shard, by its ShardName(). A query's is under the empty name.
  std::map<std::string, std::string> bounds;
  // SQL over the table's or the query's columns, whose values come last in each row.
  std::vector<std::string> extra_columns;
};

// What 0000-00-00 becomes: NULL, an error, or 0001-01-01.
enum class ZeroDatePolicy { kNull, kRefuse, kRound };

struct ReadRequest {
  Address address;
  Selection selection;
  std::string time_zone;  // Empty for the server's.
  std::optional<RateLimit> rate_limit;
  int jobs = 0;  // Connections to read on, at most. 0 is one for a table, and a few for shards.
  // A column that holds each row's ShardName(), before the extra columns. Empty for none.
  std::string shard_column;
  ZeroDatePolicy zero_dates = ZeroDatePolicy::kNull;
  // A value that Hive cannot hold is counted, and comes as NULL or as its bytes. Otherwise it is
  // an error.
  bool counts_unfit_values = false;
  bool reads_definition = false;  // For SourceDefinition::native.
  // Each connection starts its own snapshot in Read::Start(), with no lock. The caller mends the
  // rows that changed meanwhile from the binlog.
  bool has_separate_snapshots = false;
};

// The tables that the address's wildcards match, in order. With none, the address itself.
std::vector<Address> ListShards(const Address& address);
inline std::string ShardName(const Address& shard) { return shard.database + '.' + shard.table; }

// Connects and checks the request.
std::unique_ptr<Read> OpenSource(const ReadRequest& request);

}  // namespace forage::mysql
