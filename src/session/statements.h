#pragma once

#include <filesystem>

#include "hiveql/statements/statement.h"
#include "session/state.h"

// What each statement does. One that changes anything is one Transaction, and makes its checks
// once that holds its locks.
namespace forage {

void RunScriptFile(SessionState& session, const std::filesystem::path& file);
std::string ExplainChange(const SessionState& session, const hiveql::ChangeRows& change);

void Execute(SessionState& session, const hiveql::Command& command);
void Execute(SessionState& session, const hiveql::Query& query);
void Execute(SessionState& session, const hiveql::Explain& explain);
void Execute(SessionState& session, const hiveql::Insert& insert);
void Execute(SessionState& session, const hiveql::ChangeRows& change);
void Execute(SessionState& session, const hiveql::LoadData& load);
void Execute(SessionState& session, const hiveql::ExportTable& statement);
void Execute(SessionState& session, const hiveql::ImportTable& import);
void Execute(SessionState& session, const hiveql::Show& show);
void Execute(SessionState& session, const hiveql::Describe& describe);

void Execute(SessionState& session, const hiveql::ChangeFunction& change);
void Execute(SessionState& session, const hiveql::CreateMacro& create);
void Execute(SessionState& session, const hiveql::DropMacro& drop);

void Execute(SessionState& session, const hiveql::UseDatabase& use);
void Execute(SessionState& session, const hiveql::CreateDatabase& create);
void Execute(SessionState& session, const hiveql::AlterDatabase& alter);
void Execute(SessionState& session, const hiveql::DropDatabaseStatement& drop);

void Execute(SessionState& session, const hiveql::CreateTable& create);
void Execute(SessionState& session, const hiveql::CreateView& create);
void Execute(SessionState& session, const hiveql::DropTableStatement& drop);
void Execute(SessionState& session, const hiveql::Truncate& truncate);
void Execute(SessionState& session, const hiveql::TruncateColumns& truncate);

void Execute(SessionState& session, const hiveql::RenameTable& rename);
void Execute(SessionState& session, const hiveql::AlterColumns& alter);
void Execute(SessionState& session, const hiveql::AlterProperties& alter);
void Execute(SessionState& session, const hiveql::AlterStorage& alter);
void Execute(SessionState& session, const hiveql::AlterBuckets& alter);
void Execute(SessionState& session, const hiveql::AlterPartitionColumn& alter);
void Execute(SessionState& session, const hiveql::PlannerHint& hint);
void Execute(SessionState& session, const hiveql::MaintainTable& maintain);
void Execute(SessionState& session, const hiveql::Analyze& analyze);

void Execute(SessionState& session, const hiveql::AddPartitions& add);
void Execute(SessionState& session, const hiveql::DropPartitions& drop);
void Execute(SessionState& session, const hiveql::RenamePartition& rename);
void Execute(SessionState& session, const hiveql::ExchangePartition& exchange);
void Execute(SessionState& session, const hiveql::RepairTable& repair);
void Execute(SessionState& session, const hiveql::AttachPartitions& attach);

}  // namespace forage
