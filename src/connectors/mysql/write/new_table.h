#pragma once

#include <string>
#include <vector>

#include "connectors/mysql/write/table_design.h"

namespace forage::mysql {

// How the scratch names for this table start.
std::string ScratchPrefix(const std::string& table);

// A table that is filled under a scratch name, and dropped unless it is then published.
class NewTable {
 public:
  // For the connection's table. The caller holds that table's export lock, so the scratch tables
  // that it finds are those of killed runs, and it drops them.
  NewTable(Connection& connection, const TableDesign& design);
  ~NewTable();
  NewTable(const NewTable&) = delete;
  NewTable& operator=(const NewTable&) = delete;

  const std::string& scratch_name() const { return scratch_name_; }
  // Whether it has the source's own types and keys.
  bool is_native() const { return is_native_; }
  const std::vector<std::string>& notes() const { return notes_; }

  void Publish();

 private:
  bool TryCreate(const TableDesign& design);
  void Create(const TableDesign& design);
  void Drop();

  Connection& connection_;
  std::string scratch_name_;
  bool is_native_ = false;
  bool is_published_ = false;
  std::vector<std::string> notes_;
};

}  // namespace forage::mysql
