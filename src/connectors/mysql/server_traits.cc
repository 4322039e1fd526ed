#include "connectors/mysql/server_traits.h"

namespace forage::mysql {
namespace {

// TiDB accepts LOCK TABLES and by default ignores it. Before 7.6, its LOAD DATA commits.
constexpr ServerTraits kTidb = {.name = "TiDB",
                                .has_character_sets = false,
                                .has_read_only_sessions = false,
                                .has_read_uncommitted = false,
                                .has_table_locks = false,
                                .reports_overflow = false,
                                .loads_in_transaction = false};

constexpr ServerTraits kOceanBase = {.name = "OceanBase",
                                     .has_read_uncommitted = false,
                                     .has_table_locks = false,
                                     .frees_locks_on_close = false,
                                     .reports_overflow = false,
                                     .loads_in_transaction = false,
                                     .no_row_limit = kSignedRowLimit};

// StarRocks began as a fork of Doris, and the two agree in all of this.
constexpr ServerTraits kDoris = {.name = "Doris or StarRocks",
                                 .has_transactions = false,
                                 .has_prepared_statements = false,
                                 .has_character_sets = false,
                                 .has_collations = false,
                                 .has_read_only_sessions = false,
                                 .has_read_uncommitted = false,
                                 .has_table_locks = false,
                                 .loads_in_transaction = false,
                                 .no_row_limit = kSignedRowLimit};

}  // namespace

std::vector<std::string_view> IdentifyingVariables() {
  return {"tidb_txn_mode", "ob_query_timeout",          "query_timeout", "innodb_version",
          "wsrep_on",      "wsrep_load_data_splitting", "local_infile"};
}

ServerTraits TraitsOf(const ServerVariables& variables) {
  const auto is_on = [&](std::string_view name) {
    const auto found = variables.find(name);
    return found != variables.end() && found->second == "ON";
  };
  if (variables.contains("tidb_txn_mode")) return kTidb;
  if (variables.contains("ob_query_timeout")) return kOceanBase;
  if (variables.contains("query_timeout") && !variables.contains("innodb_version")) return kDoris;
  if (!is_on("wsrep_on")) return {.loads_in_transaction = is_on("local_infile")};
  // A lock holds on one node only. Splitting commits after every 10,000 rows of a LOAD DATA.
  return {.name = "Galera",
          .has_table_locks = false,
          .loads_in_transaction = is_on("local_infile") && !is_on("wsrep_load_data_splitting")};
}

}  // namespace forage::mysql
