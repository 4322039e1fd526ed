#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compat/sqoop/context.h"

namespace forage::sqoop {

struct Tool {
  std::string_view name;
  unsigned bit = 0;  // As in flags.h.
  std::string_view summary;
  bool writes = false;  // To the warehouse, or from it to MySQL.
  // Throws for wrong usage. It opens neither the warehouse nor a server.
  void (*check)(const Arguments&) = nullptr;
  void (*run)(Context&, const Arguments&) = nullptr;
  // Returns the equal commands, as a shell script. Null if forage has no such command.
  std::string (*explain)(Context&, const Arguments&) = nullptr;
};

std::span<const Tool> AllTools();
// Refuses another name.
const Tool& ToolNamed(const std::string& name);
// The first word is the tool's name.
Arguments ParseCommand(const std::vector<std::string>& words);
void RunTool(Context& context, const Arguments& arguments);
// It is no failure if the user has told 'forage settle' to skip the transfer.
void RunUnlessSkipped(const std::function<void()>& transfer);
std::string ExplainTool(Context& context, const Arguments& arguments);

void RunImport(Context& context, const Arguments& arguments);
void RunImportAllTables(Context& context, const Arguments& arguments);
// The arguments of each import that import-all-tables makes.
std::vector<Arguments> ImportsOfAllTables(const mysql::JdbcUrl& url, const Arguments& arguments);
void CheckCreateHiveTable(const Arguments& arguments);
void RunCreateHiveTable(Context& context, const Arguments& arguments);
void CheckCodegen(const Arguments& arguments);
void RunCodegen(Context& context, const Arguments& arguments);
void CheckMerge(const Arguments& arguments);
void RunMerge(Context& context, const Arguments& arguments);
void CheckExport(const Arguments& arguments);
void RunExport(Context& context, const Arguments& arguments);
void CheckEval(const Arguments& arguments);
void RunEval(Context& context, const Arguments& arguments);
void CheckList(const Arguments& arguments);
void RunList(Context& context, const Arguments& arguments);
void CheckJob(const Arguments& arguments);
void RunJob(Context& context, const Arguments& arguments);

std::string ExplainImport(Context& context, const Arguments& arguments);
std::string ExplainImportAllTables(Context& context, const Arguments& arguments);
std::string ExplainExport(Context& context, const Arguments& arguments);
std::string ExplainJob(Context& context, const Arguments& arguments);

}  // namespace forage::sqoop
