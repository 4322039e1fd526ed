#include "session/java_statements.h"

#include <fmt/format.h>

#include "base/text.h"
#include "hiveql/analysis/java_function.h"
#include "session/statements.h"

namespace forage {
namespace {

using FunctionChange = hiveql::ChangeFunction::Kind;

// Later sessions may run in another folder.
std::string LastingUri(const std::string& uri) {
  return uri.find(":/") == std::string::npos ? "file://" + Path::OnMachine(uri).absolute() : uri;
}

// As in Hive, its resources stay added to the session.
void CheckAndAddResources(SessionState& session, const hiveql::ChangeFunction& change,
                          const FunctionDefinition& function) {
  try {
    session.java_functions->ForgetResources();
    for (const auto& [kind, uri] : function.resources) session.resources.Add(kind, uri);
    session.java_functions->Load(function);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kFailure || !error.text().place.empty()) throw;
    throw ErrorAt(change.position, error.text().cause, error.text().fix);
  }
}

void RefuseMissingFunction(const SessionState& session, const hiveql::ChangeFunction& change,
                           const FunctionDefinition& function) {
  if (change.function.database.empty() && hiveql::FindFunction(function.name) &&
      !hiveql::IsLaterFunction(function.name)) {
    throw ErrorAt(change.position,
                  fmt::format("{} is built in, so it cannot be dropped", function.name));
  }
  if (change.is_conditional || session.settings.IsTrue("hive.exec.drop.ignorenonexistent")) return;
  throw ErrorAt(change.position, "there is no function " + Quoted(function.FullName()),
                "add IF EXISTS");
}

void ChangeTemporaryFunction(SessionState& session, const hiveql::ChangeFunction& change) {
  auto& functions = session.java_functions->temporary();
  const std::string& name = change.function.name;
  if (change.kind == FunctionChange::kDrop) {
    if (functions.erase(name) == 0) return RefuseMissingFunction(session, change, change.function);
    return session.Report("Dropped the temporary function " + name);
  }
  if (change.is_conditional && functions.contains(name)) return;
  CheckAndAddResources(session, change, change.function);
  functions[name] = change.function;
  session.Report("Created the temporary function " + name);
}

void CreatePermanentFunction(SessionState& session, const hiveql::ChangeFunction& change,
                             FunctionDefinition function) {
  if (session.catalog.HoldsOnlyIceberg()) {
    throw ErrorAt(change.position,
                  "permanent functions are not supported in Iceberg's REST catalog",
                  "use CREATE TEMPORARY FUNCTION");
  }
  CheckObjectName(function.name);
  Transaction transaction = session.Begin({DatabaseResource(function.database)});
  session.GetDatabase({change.position, function.database});
  if (change.kind == FunctionChange::kCreate &&
      session.catalog.FindFunction(function.database, function.name)) {
    if (change.is_conditional) return;
    throw ErrorAt(change.position, "the function " + function.FullName() + " already exists",
                  "drop it first");
  }
  for (FunctionResource& resource : function.resources) resource.uri = LastingUri(resource.uri);
  CheckAndAddResources(session, change, function);
  transaction.Change(PutFunction{function});
  transaction.Commit();
  session.Report("Created the function " + function.FullName());
}

void DropPermanentFunction(SessionState& session, const hiveql::ChangeFunction& change,
                           const FunctionDefinition& function) {
  Transaction transaction = session.Begin({DatabaseResource(function.database)});
  if (!session.catalog.FindFunction(function.database, function.name)) {
    if (change.function.database.empty() &&
        session.java_functions->temporary().contains(function.name) && !change.is_conditional) {
      throw ErrorAt(change.position, function.name + " is a temporary function",
                    "use DROP TEMPORARY FUNCTION");
    }
    return RefuseMissingFunction(session, change, function);
  }
  transaction.Change(DropFunction{function.database, function.name});
  transaction.Commit();
  session.Report("Dropped the function " + function.FullName());
}

}  // namespace

void Execute(SessionState& session, const hiveql::ChangeFunction& change) {
  if (change.kind == FunctionChange::kReload) return session.java_functions->ForgetResources();
  if (change.is_temporary) return ChangeTemporaryFunction(session, change);
  FunctionDefinition function = change.function;
  if (function.database.empty()) function.database = session.database;
  if (change.kind == FunctionChange::kDrop) return DropPermanentFunction(session, change, function);
  CreatePermanentFunction(session, change, std::move(function));
}

std::vector<std::string> JavaFunctionNames(const SessionState& session) {
  std::vector<std::string> names = {"reflect2"};
  for (const auto& [name, function] : session.java_functions->temporary()) names.push_back(name);
  for (const std::string& database : session.DatabaseNames()) {
    for (const std::string& name : session.catalog.ListFunctions(database))
      names.push_back(fmt::format("{}.{}", database, name));
  }
  return names;
}

std::optional<std::string> DescribeJavaFunction(const SessionState& session,
                                                const hiveql::Describe& describe) {
  const std::string& name = describe.name.text;
  const std::size_t dot = name.find('.');
  const std::optional<FunctionDefinition> definition =
      FindJavaDefinition(session.java_functions.get(), session.catalog, session.database,
                         dot == std::string::npos ? "" : name.substr(0, dot), name.substr(dot + 1));
  if (!definition) return std::nullopt;
  const auto function = session.java_functions->Load(*definition);
  std::vector<std::string> lines = {
      function->summary.empty() ? fmt::format("There is no documentation for function '{}'", name)
                                : ReplaceAll(function->summary, "_FUNC_", name)};
  if (describe.detail == hiveql::Describe::Detail::kPlain) return lines.front();
  if (!function->details.empty()) lines.push_back(ReplaceAll(function->details, "_FUNC_", name));
  lines.push_back("Function class:" + definition->class_name);
  lines.emplace_back(definition->database.empty() ? "Function type:TEMPORARY"
                                                  : "Function type:PERSISTENT");
  for (const FunctionResource& resource : definition->resources)
    lines.push_back("Resource:" + resource.uri);
  return Join(lines, "\n");
}

}  // namespace forage
