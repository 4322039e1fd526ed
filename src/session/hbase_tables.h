#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/hbase/load/hbase_load.h"
#include "session/state.h"

// What CREATE, ALTER and DROP do in HBase, for a table that is stored there.
namespace forage {

inline constexpr const char* kRedefineHBaseTable =
    "make it EXTERNAL, drop it, and create it again as EXTERNAL, which keeps the rows";

// Marks a new table as Hive does, and spells out its mapping. Refuses what HBase has no place for.
void DefineHBaseTable(const hiveql::CreateTable& create, Table& table);

// Creates HBase's table, or for an external table checks it, and then runs `commit`. If that fails,
// what was created is dropped. With `is_filled`, a load in `commit` chooses the regions.
void CreateInHBase(const SessionState& session, Table& table, bool is_filled,
                   const std::function<void()>& commit);

// Where the table's rows are loaded. With `is_new`, the load may create the table.
HBaseTarget HBaseTargetOf(const Table& table, bool is_new);

// Refuses new properties that would do nothing, or that do not fit HBase's table.
void CheckHBaseAlteration(const SessionState& session, const Table& before, const Table& after);

// The tables in HBase that go with dropped ones: only those that forage created for them.
class HBaseDrops {
 public:
  explicit HBaseDrops(const SessionState& session) : session_(session) {}

  // Of any table. It changes nothing.
  void Plan(const Table& table);
  // After the catalog's commit, so that a failure keeps the rows. Throws CommitUnknown.
  void Run() const;

 private:
  const SessionState& session_;
  std::vector<Table> tables_;
  std::vector<std::string> notes_;
};

}  // namespace forage
