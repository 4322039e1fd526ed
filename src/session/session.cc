#include "session/session.h"

#include <fmt/format.h>

#include <cctype>
#include <cerrno>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <typeinfo>
#include <utility>

#include "base/cancellation.h"
#include "base/text.h"
#include "engine/memory/query_memory.h"
#include "hiveql/statements/script.h"
#include "hiveql/syntax/parameters.h"
#include "session/statement_secrets.h"
#include "session/statements.h"
#include "session/test_mode.h"
#include "warehouse/table_upkeep.h"

namespace forage {
namespace {

constexpr int kScriptNestingMax = 32;
constexpr int kAttemptsMax = 5;
constexpr std::chrono::milliseconds kFirstRetryPause{100};

hiveql::Substitution WithVariablesReplaced(const SessionState& session, hiveql::SourceText source) {
  // SET replaces those of its value itself, and may leave some for later.
  if (!session.settings.IsTrue("hive.variable.substitute") ||
      hiveql::CommandWord(source.text) == "set") {
    return {std::move(source)};
  }
  hiveql::Substitution result = Substitute(std::move(source), session.settings.variables());
  for (const std::string& name : result.undefined) {
    const bool is_setting = session.settings.variables().hiveconf.contains(name);
    std::string fix;
    if (name.find(':') == std::string::npos)
      fix = "; give it with --hivevar " + Printable(name) + "=VALUE";
    if (is_setting) fix = "; did you mean ${hiveconf:" + name + "}?";
    session.output.Warn(
        fmt::format("${{{}}} is not defined, and stays as it is{}", Printable(name), fix));
  }
  return result;
}

// After a conflict nothing has changed, so the statement can start again on the table's new state.
void ExecuteUntilNoConflict(SessionState& session, const hiveql::Statement& statement) {
  // A command such as SOURCE may have committed other statements before the one that failed.
  const int attempts = std::holds_alternative<hiveql::Command>(statement) ? 1 : kAttemptsMax;
  for (int attempt = 1;; ++attempt) {
    try {
      return std::visit([&](const auto& each) { Execute(session, each); }, statement);
    } catch (const CommitConflict& conflict) {
      if (attempt == attempts) throw;
      session.output.Warn(fmt::format("the statement starts again: {}", conflict.text().cause));
    }
    // The random part keeps two writers from meeting again.
    SleepUnlessCancelled(kFirstRetryPause * (1 << (attempt - 1)) *
                         (100 + std::random_device()() % 100) / 100);
  }
}

// `mask` learns the statement's secrets.
void ParseAndExecute(SessionState& session, hiveql::Substitution filled, SecretMask& mask) {
  hiveql::SourceText& source = filled.source;
  for (const auto& [name, value] : filled.secrets) mask.Add(value);
  session.output.Starting(mask.Masked(mask.HideCredentials(source.text)));
  source.parameters = session.parameters;
  RefuseStoredSecrets(filled);
  if (session.server && session.server->Takes(source.text)) return session.server->Run(source);
  const hiveql::Statement statement = UnderTestMode(session, ParseStatement(source));
  if (source.parameters && std::holds_alternative<hiveql::CreateView>(statement) &&
      !FindParameters(source).empty()) {
    throw Error({.cause = "a view keeps its text, so it cannot hold a parameter",
                 .fix = "compare with the parameter where the view is read"});
  }
  RunUnlessDone(session, source, statement, [&] { ExecuteUntilNoConflict(session, statement); });
  if (std::holds_alternative<hiveql::MaintainTable>(statement)) return;
  for (const hiveql::TableReference& table : TablesChangedBy(statement))
    TidyIfDue(session.warehouse, session.Qualify(table));
}

bool ShowsCaret(const Error& error) { return std::string_view(error.what()).ends_with('^'); }

// An error that does not point into the script gets the statement's line.
void RunStatement(SessionState& session, const hiveql::SourceText& source) {
  const hiveql::Position start = {std::make_shared<const hiveql::SourceText>(source), 0};
  session.statement_start = std::chrono::steady_clock::now();
  SecretMask mask;
  try {
    ThrowIfCancelled();
    ParseAndExecute(session, WithVariablesReplaced(session, source), mask);
  } catch (const std::bad_alloc&) {
    throw engine::OutOfMemoryError(session.warehouse.settings());
  } catch (const Cancelled& error) {
    if (ShowsCaret(error)) throw;
    throw Cancelled(ErrorAt(start, "interrupted; the statements before this one stand").text());
  } catch (const Error& error) {
    const bool is_plain = typeid(error) == typeid(Error) || typeid(error) == typeid(UsageError);
    if (!is_plain) throw;
    const ErrorText& text = error.text();
    if (ShowsCaret(error)) throw WithoutSecrets(error, mask);
    const std::string cause = text.place.empty() ? text.cause : text.place + ": " + text.cause;
    throw WithoutSecrets(ErrorAt(start, session.temporary_tables.WithUsersNames(cause), text.fix),
                         mask);
  }
}

void RunScriptText(SessionState& session, std::string_view text, const std::string& name) {
  for (const hiveql::SourceText& source : hiveql::SplitScript(text, name).statements) {
    if (session.has_ended) return;
    try {
      RunStatement(session, source);
    } catch (const Error& error) {
      // A step that is resumed would take the failed statement for a finished one.
      if (!session.settings.IsTrue("hive.cli.errors.ignore") || IsCancelled() || session.progress ||
          error.ExitCode() != 1) {
        throw;
      }
      session.output.Warn(error.what());
      session.has_ignored_errors = true;
    }
  }
}

// Runs of the characters that a qualified name is made of.
std::set<std::string> NameLikeWords(std::string_view text) {
  std::string spaced = ReplaceAll(ToLower(text), "`", "");
  for (char& byte : spaced) {
    const auto code = static_cast<unsigned char>(byte);
    if (std::isalnum(code) == 0 && code < 0x80 && byte != '_' && byte != '.') byte = ' ';
  }
  const std::vector<std::string> words = Split(spaced, ' ');
  return {words.begin(), words.end()};
}

}  // namespace

void RunScriptFile(SessionState& session, const std::filesystem::path& file) {
  if (session.script_depth == kScriptNestingMax) {
    throw Error({.cause = fmt::format("scripts nest more than {} deep", kScriptNestingMax),
                 .fix = "check for one that SOURCEs itself"});
  }
  std::error_code ignored;
  if (std::filesystem::is_directory(file, ignored)) {
    throw SystemError(file.string(), "cannot read the script", EISDIR);
  }
  const std::ifstream input(file, std::ios::binary);
  if (!input) throw SystemError(file.string(), "cannot read the script", errno);
  std::ostringstream text;
  text << input.rdbuf();

  ++session.script_depth;
  try {
    RunScriptText(session, text.view(), file.string());
  } catch (...) {
    --session.script_depth;
    throw;
  }
  --session.script_depth;
}

Session::Session(Warehouse& warehouse, SessionOutput& output)
    : state_(std::make_unique<SessionState>(warehouse, output)) {
  ConnectTo(nullptr);
}

Session::~Session() = default;

void Session::ConnectTo(const Hive2Url* server) {
  const std::string& engine = state_->warehouse.settings().engine;
  state_->server.reset();
  state_->settings.SetIsForServer(server != nullptr || !engine.empty());
  if (server != nullptr) {
    state_->server.emplace(*state_, *server);
  } else if (!engine.empty()) {
    state_->server.emplace(*state_, Hive2Url::Parse(engine));
  }
}

void Session::Define(std::string_view name, std::string_view value) {
  state_->settings.Set(name, value);
  state_->settings.KeepAsStart();
  if (state_->server) state_->server->Define(name);
}

void Session::Use(std::string_view database) {
  if (state_->server) return state_->server->Use(ToLower(database));
  state_->database = state_->GetDatabase({.text = ToLower(database)}).name;
}

void Session::Bind(std::shared_ptr<const hiveql::Parameters> parameters) {
  state_->parameters = std::move(parameters);
}

void Session::KeepProgress(const std::filesystem::path& file, const std::string& key) {
  state_->progress.emplace(*state_, Path::OnMachine(file.string()), key);
}

void Session::RunScript(std::string_view text, const std::string& name) {
  RunScriptText(*state_, text, name);
}

void Session::RunFile(const std::filesystem::path& file) { RunScriptFile(*state_, file); }

bool Session::has_ended() const { return state_->has_ended; }

const std::string& Session::database() const { return state_->database; }

bool Session::has_ignored_errors() const { return state_->has_ignored_errors; }

std::vector<std::string> Session::NamesFor(std::string_view text) const {
  std::vector<std::string> names = state_->DatabaseNames();
  const auto add = [&](const std::vector<std::string>& more) {
    names.insert(names.end(), more.begin(), more.end());
  };
  add(state_->TableNames(state_->database));
  for (const std::string& word : NameLikeWords(text)) {
    const std::size_t dot = word.find('.');
    const TableName name = dot == std::string::npos
                               ? TableName{state_->database, word}
                               : TableName{word.substr(0, dot), word.substr(dot + 1)};
    if (name.database != state_->database) add(state_->TableNames(name.database));
    try {
      if (const auto table = state_->catalog.FindTable(state_->Resolve(name))) {
        add(ColumnNames(AllColumns(*table)));
      }
    } catch (const Error&) {
      continue;  // Another program's table, which forage cannot read.
    }
  }
  return names;
}

}  // namespace forage
