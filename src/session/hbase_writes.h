#pragma once

#include <list>
#include <optional>
#include <vector>

#include "connectors/hbase/load/hbase_load.h"
#include "session/writes.h"

namespace forage {

// One statement's writes to tables in HBase. Every query ends before any row changes.
class HBaseWrites {
 public:
  explicit HBaseWrites(const SessionState& session) : session_(session) {}

  // What to run for the write. It lives as long as this.
  const hiveql::Query* QueryOf(const QueryWrite& write);
  // Runs the query into HFiles. The write must outlive this.
  void Stage(const QueryWrite& write, const Engine& engine, const hiveql::TranslatedQuery& query);
  // Hands the files over, and then commits. A failure in between is a CommitUnknown.
  void Commit(Transaction& transaction);

 private:
  struct Staged {
    const QueryWrite* write = nullptr;
    std::optional<HBaseSink> files;
    std::optional<HBaseSummary> summary;
  };

  void Report(const QueryWrite& write, const HBaseSummary& summary) const;

  const SessionState& session_;
  std::list<hiveql::Query> unsorted_;
  std::list<Staged> staged_;
};

}  // namespace forage
