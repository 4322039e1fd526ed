#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <iterator>
#include <set>

#include "base/text.h"
#include "hiveql/statements/script.h"
#include "hiveql/syntax/parameters.h"
#include "pipeline/file/references.h"
#include "pipeline/file/step_values.h"
#include "session/hive_settings.h"
#include "session/script_progress.h"
#include "session/statement_secrets.h"

namespace forage::pipeline {
namespace {

std::string ReadScript(const std::filesystem::path& file) {
  constexpr std::uintmax_t kScriptMaxBytes = 64 << 20;
  std::error_code failure;
  const std::uintmax_t size_bytes = std::filesystem::file_size(file, failure);
  std::ifstream input(file, std::ios::binary);
  if (failure || !input || size_bytes > kScriptMaxBytes) {
    throw SystemError(file.string(), "cannot read the script",
                      failure ? failure.value()
                      : input ? EFBIG
                              : errno);
  }
  return {std::istreambuf_iterator<char>(input), {}};
}

// Parses a script as a session would, following its SET, USE and SOURCE, and runs nothing.
class ScriptReview {
 public:
  ScriptReview(const Job& job, const StepValues& values)
      : values_(values),
        settings_(values.pipeline().settings),
        database_(job.database),
        parameters_(hiveql::StringParameters(job.parameters)) {
    settings_.SetIsForServer(IsForServer());
    for (const auto& [name, value] : job.variables) settings_.Set(name, value);
    for (const auto& [name, value] : job.environment) given_environment_.insert("env:" + name);
  }

  // Under any name, a variable is secret if the file fills it from a secret of the environment.
  void MarkSecretVariables(const YamlNode& action) {
    for (const std::string space : {"hivevar", "hiveconf"}) {
      if (!action.IsMap() || action.Find(space) == nullptr) continue;
      for (const YamlNode& entry : action.Get(space).Entries()) {
        FillReferences(entry, [&](std::string_view name, std::string_view /*before*/) {
          if (NamesCredential(name.substr(0, name.find(':'))))
            settings_.MarkSecret(space + ':' + entry.key());
          return "";
        });
      }
    }
  }

  void Read(std::string_view text, const std::string& name, int depth = 0) {
    for (hiveql::SourceText& source : hiveql::SplitScript(text, name).statements) {
      const hiveql::Position start = {std::make_shared<const hiveql::SourceText>(source)};
      if (settings_.IsTrue("hive.variable.substitute") &&
          hiveql::CommandWord(source.text) != "set") {
        hiveql::Substitution filled = Substitute(source, settings_.variables());
        for (const std::string& variable : filled.undefined) {
          if (!given_environment_.contains(variable)) throw Undefined(start, variable);
        }
        if (!filled.undefined.empty()) continue;  // Only the step's process has the value.
        RefuseStoredSecrets(filled);
        source = std::move(filled.source);
      }
      source.parameters = parameters_;
      if (const auto statement = Parsed(source)) Note(*statement, start, depth);
    }
  }

  std::set<std::string> writes;
  int queries = 0;
  int others = 0;  // But for SET and USE.

 private:
  static Error Undefined(const hiveql::Position& start, const std::string& variable) {
    return ErrorAt(
        start, fmt::format("${{{}}} is not filled in inside SQL", Printable(variable)),
        "bind a value, as in :date with no quotes, or define it under hivevar or hiveconf");
  }

  bool IsForServer() const { return !values_.pipeline().settings.engine.empty(); }

  // Nothing for a statement in a server's own dialect, which only the server can judge.
  std::optional<hiveql::Statement> Parsed(const hiveql::SourceText& source) {
    try {
      return ParseStatement(source);
    } catch (const Error&) {
      if (!IsForServer()) throw;
    }
    const std::string first =
        ToLower(BoundTokens(std::make_shared<const hiveql::SourceText>(source)).front().text);
    ++(first == "select" || first == "with" ? queries : others);
    return std::nullopt;
  }

  void Note(const hiveql::Statement& statement, const hiveql::Position& start, int depth) {
    if (const auto* command = std::get_if<hiveql::Command>(&statement)) {
      return NoteCommand(*command, start, depth);
    }
    if (const auto* use = std::get_if<hiveql::UseDatabase>(&statement)) {
      database_ = use->name.text;
      return;
    }
    ++(std::holds_alternative<hiveql::Query>(statement) ? queries : others);
    for (const hiveql::TableReference& table : TablesChangedBy(statement)) {
      writes.insert((table.database.empty() ? database_ : table.database) + '.' + table.table);
    }
  }

  void NoteCommand(const hiveql::Command& command, const hiveql::Position& start, int depth) {
    constexpr int kSourceDepthMax = 32;
    const std::string_view argument = command.argument;
    const std::size_t equals = argument.find('=');
    if (command.word != "set") ++others;
    if (command.word == "source") {
      if (depth == kSourceDepthMax) throw ErrorAt(start, "this script SOURCEs itself");
      const std::string file = ReplaceAll(ReplaceAll(argument, "'", ""), "\"", "");
      Read(ReadScript(values_.PathOf(file)), file, depth + 1);
    } else if (command.word == "set" && equals != std::string_view::npos) {
      try {
        const std::string_view name = Trim(argument.substr(0, equals));
        settings_.Set(name, Trim(argument.substr(equals + 1)));
        if (NamesCredential(name)) values_.mask().Add(settings_.Find(name).value_or(""));
      } catch (const Error& error) {
        throw ErrorAt(start, error.text().cause, error.text().fix);
      }
    }
  }

  const StepValues& values_;
  HiveSettings settings_;
  std::string database_;
  std::shared_ptr<const hiveql::Parameters> parameters_;
  std::set<std::string> given_environment_;
};

void ReadSqlOptions(const YamlNode& action, const StepValues& values, Job& job) {
  action.AllowKeys({"file", "text", "params", "hivevar", "hiveconf", "database"});
  if ((action.Find("file") == nullptr) == (action.Find("text") == nullptr)) {
    throw action.Failure(action.key() + " needs either a file or a text", "give one of the two");
  }
  for (const YamlNode& option : action.Entries()) {
    if (option.key() == "database") job.database = ToLower(values.Filled(option));
    if (option.key() != "params" && !option.key().starts_with("hive")) continue;
    for (const YamlNode& entry : option.Entries()) {
      (option.key() == "params" ? job.parameters[entry.key()]
                                : job.variables[option.key() + ':' + entry.key()]) =
          values.Filled(entry);
      values.mask().AddVariable(entry.key(), values.Filled(entry));
    }
  }
}

}  // namespace

void PlanSql(const YamlNode& action, const StepValues& values, PlannedStep& step) {
  Job& job = step.job;
  job.database = values.pipeline().database;
  job.parameters = values.by_name();
  if (action.IsMap()) ReadSqlOptions(action, values, job);
  const YamlNode* file = action.IsMap() ? action.Find("file") : nullptr;
  if (file != nullptr) {
    job.script_name = values.Filled(*file);
    step.shown = values.Shown(*file);
  } else {
    step.shown = job.script = (action.IsMap() ? action.Get("text") : action).Text();
    job.script_name = "the SQL of " + step.definition->name;
    if (job.script.ends_with("ql") && job.script.find_first_of(" \n") == std::string::npos) {
      throw action.Failure(Quoted(job.script) + " is not SQL", "write {file: " + job.script + "}");
    }
  }
  try {
    CheckObjectName(job.database);
    if (file != nullptr) job.script = ReadScript(values.PathOf(job.script_name));
    ScriptReview review(job, values);
    review.MarkSecretVariables(action);
    review.Read(job.script, job.script_name);
    if (job.action == "check" && (review.queries != 1 || review.others > 0)) {
      throw Error({.cause = "a check is one query", .fix = "move the rest to a sql step"});
    }
    if (file == nullptr && Trim(job.script).empty()) throw Error({.cause = "the SQL is empty"});
    step.record.writes.assign(review.writes.begin(), review.writes.end());
  } catch (const Error& error) {
    throw action.Failure(values.mask().Masked(error));
  }
}

}  // namespace forage::pipeline
