#include "session/script_progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "base/text.h"
#include "commit/receipts.h"
#include "hiveql/syntax/parameters.h"
#include "session/state.h"

namespace forage {
namespace {

constexpr std::string_view kNotStartedYet = "-";
constexpr std::string_view kSentToServer = "?";

StatementEffect EffectOf(const SessionState& session, const hiveql::Statement& statement) {
  using enum StatementEffect;
  if (const auto* command = std::get_if<hiveql::Command>(&statement)) {
    return command->word == "dfs" || command->word == "!" ? kLasting : kOnSession;
  }
  if (const auto* create = std::get_if<hiveql::CreateTable>(&statement)) {
    return create->is_temporary ? kOnSession : kLasting;
  }
  if (const auto* view = std::get_if<hiveql::CreateView>(&statement); view && !view->must_exist)
    return view->is_temporary ? kOnSession : kLasting;
  if (std::holds_alternative<hiveql::UseDatabase>(statement)) return kOnSession;
  if (const auto* function = std::get_if<hiveql::ChangeFunction>(&statement)) {
    const bool reloads = function->kind == hiveql::ChangeFunction::Kind::kReload;
    return function->is_temporary || reloads ? kOnSession : kLasting;
  }
  if (std::holds_alternative<hiveql::CreateMacro>(statement) ||
      std::holds_alternative<hiveql::DropMacro>(statement)) {
    return kOnSession;
  }
  if (std::holds_alternative<hiveql::Query>(statement) ||
      std::holds_alternative<hiveql::Explain>(statement) ||
      std::holds_alternative<hiveql::Show>(statement) ||
      std::holds_alternative<hiveql::PlannerHint>(statement) ||
      std::holds_alternative<hiveql::Describe>(statement)) {
    return kNone;
  }
  const auto temporary = std::ranges::count_if(TablesChangedBy(statement), [&](const auto& table) {
    return IsTemporaryDatabase(session.Resolve(table).database);
  });
  if (temporary == 0) return kLasting;
  const auto* insert = std::get_if<hiveql::Insert>(&statement);
  return insert != nullptr && temporary < std::ssize(insert->branches) ? kOnBoth : kOnSession;
}

// Blanks, comments and the case of keywords do not count.
std::string FingerprintOf(const std::string& database, const hiveql::SourceText& source,
                          const hiveql::Statement& statement) {
  if (std::holds_alternative<hiveql::Command>(statement)) {
    return std::to_string(StableHash(source.text));
  }
  std::string text = database;
  for (const auto& token : BoundTokens(std::make_shared<const hiveql::SourceText>(source))) {
    text +=
        '\0' + (token.kind == hiveql::TokenKind::kString ? '\'' + token.text : ToLower(token.text));
  }
  return std::to_string(StableHash(text));
}

// Whether a second run may change the table again, as SET n = n + 1 does.
bool Appends(const hiveql::Statement& statement) {
  if (std::holds_alternative<hiveql::ChangeRows>(statement)) return true;
  if (const auto* insert = std::get_if<hiveql::Insert>(&statement)) {
    return std::ranges::any_of(insert->branches, [](const hiveql::InsertBranch& branch) {
      return !branch.overwrites && !branch.directory;
    });
  }
  const auto* load = std::get_if<hiveql::LoadData>(&statement);
  return load != nullptr && !load->overwrites;
}

template <typename... Kinds>
bool IsOneOf(const hiveql::Statement& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

}  // namespace

void RunUnlessDone(SessionState& session, const hiveql::SourceText& source,
                   const hiveql::Statement& statement, const std::function<void()>& execute) {
  const bool appends = Appends(statement);
  const bool deletes = IsOneOf<hiveql::Truncate, hiveql::DropTableStatement, hiveql::DropPartitions,
                               hiveql::DropDatabaseStatement>(statement);
  const bool overwrites = !appends && IsOneOf<hiveql::Insert, hiveql::LoadData>(statement);
  session.commit_options = {.discards_rows = deletes || overwrites, .frees_space = deletes};
  if (session.progress) return session.progress->Run(source, statement, execute);
  if (!appends || !KeepsReceipts()) return execute();
  // A script may hold the same statement twice.
  const std::string fingerprint = FingerprintOf(session.database, source, statement);
  session.commit_options.token = fmt::format("{}-{}", fingerprint, ++session.appends[fingerprint]);
  try {
    execute();
  } catch (const AlreadyCommitted&) {
    session.output.Report(fmt::format("Skipped line {}: an earlier run ran it", source.first_line));
  } catch (const CommitUnknown& unknown) {
    unknown.ThrowAt(fmt::format("line {}", source.first_line));
  }
}

std::vector<hiveql::TableReference> TablesChangedBy(const hiveql::Statement& statement) {
  std::vector<hiveql::TableReference> tables;
  const auto add = [&]<typename Kind>(const Kind& each) {
    if constexpr (std::is_same_v<Kind, hiveql::Insert>) {
      for (const hiveql::InsertBranch& branch : each.branches) {
        if (!branch.directory) tables.push_back(branch.target.table);
      }
    } else if constexpr (std::is_same_v<Kind, hiveql::RenameTable>) {
      tables = {each.name, each.new_name};
    } else if constexpr (std::is_same_v<Kind, hiveql::ImportTable>) {
      if (each.into) tables = {each.into->table};
    } else if constexpr (requires { each.name.table; }) {
      tables = {each.name};
    } else if constexpr (requires { each.target.table; } && !std::is_same_v<Kind, hiveql::Show> &&
                         !std::is_same_v<Kind, hiveql::Describe> &&
                         !std::is_same_v<Kind, hiveql::PlannerHint>) {
      tables = {each.target.table};
    }
  };
  std::visit(add, statement);
  return tables;
}

ScriptProgress::ScriptProgress(SessionState& session, Path file, std::string key)
    : session_(session), file_(std::move(file)), key_(std::move(key)) {
  if (!session_.files.Exists(file_)) return;
  for (const std::string& line : Split(session_.files.ReadAll(file_), '\n')) {
    const std::vector<std::string> fields = Split(line, ' ');
    if (fields.size() != 3 || fields[2] != ";") continue;  // A crash has cut it off.
    const auto change = static_cast<std::size_t>(ParseInteger(fields[0]).value_or(0));
    finished_.resize(std::min(change, finished_.size()));
    finished_.push_back(fields[1]);
  }
  if (!finished_.empty() && finished_.back() != kSentToServer &&
      !WasCommitted(session_.warehouse.store(), KeyOf(finished_.size() - 1))) {
    finished_.pop_back();
  }
}

void ScriptProgress::Run(const hiveql::SourceText& source, const hiveql::Statement& statement,
                         const std::function<void()>& execute) {
  const StatementEffect effect = EffectOf(session_, statement);
  const bool is_behind = next_ < finished_.size();
  session_.commit_options.statement_key.clear();
  if (effect == StatementEffect::kNone && is_behind) return;
  if (is_behind && next_ > 0 && effect == StatementEffect::kOnSession &&
      !TablesChangedBy(statement).empty()) {
    session_.output.Warn(fmt::format(
        "line {} runs again for its temporary table, on the data as it is now", source.first_line));
  }
  if (effect == StatementEffect::kNone || effect == StatementEffect::kOnSession) return execute();

  const std::string fingerprint = FingerprintOf(session_.database, source, statement);
  if (!is_behind) {
    Record(next_, fingerprint);
    session_.commit_options.statement_key = KeyOf(next_++);
    execute();
    return Record(next_, std::string(kNotStartedYet));
  }
  Skip(source, fingerprint, effect);
}

void ScriptProgress::RunOnServer(const hiveql::SourceText& source, const std::string& sql,
                                 StatementEffect effect, const std::function<void()>& execute) {
  const bool is_behind = next_ < finished_.size();
  if (effect == StatementEffect::kNone && is_behind) return;
  if (effect == StatementEffect::kNone || effect == StatementEffect::kOnSession) return execute();

  const std::string fingerprint = std::to_string(StableHash(session_.database + '\0' + sql));
  if (is_behind) return Skip(source, fingerprint, effect);
  Record(next_, std::string(kSentToServer));
  try {
    execute();
  } catch (const Error& error) {
    if (error.ExitCode() == 1) Record(next_, std::string(kNotStartedYet));
    throw;
  }
  // In one write: alone, the first line would leave the change to be judged by a key.
  session_.files.Append(
      file_, fmt::format("\n{} {} ;\n{} {} ;", next_, fingerprint, next_ + 1, kNotStartedYet));
  session_.files.Sync(file_);
  ++next_;
}

void ScriptProgress::Skip(const hiveql::SourceText& source, const std::string& fingerprint,
                          StatementEffect effect) {
  if (finished_[next_] == kSentToServer) {
    throw CommitUnknown(
        {.place = fmt::format("line {}", source.first_line),
         .cause = "an earlier attempt sent this to the server, and did not see how it ended",
         .fix = "check its table, then start a new run"});
  }
  if (finished_[next_] != fingerprint) {
    throw Error({.cause = "the script has changed in the part that an earlier attempt finished",
                 .fix = "undo that edit to resume, or start a new run"});
  }
  if (effect == StatementEffect::kOnBoth) {
    throw Error({.cause = "this has committed, but its temporary tables went with that attempt",
                 .fix = "start a new run"});
  }
  ++next_;
  session_.output.Report(
      fmt::format("Skipped line {}: an earlier attempt ran it", source.first_line));
}

std::string ScriptProgress::KeyOf(std::size_t change) const {
  return fmt::format("{}/statement {}", key_, change);
}

void ScriptProgress::Record(std::size_t change, const std::string& fingerprint) {
  session_.files.Append(file_, fmt::format("\n{} {} ;", change, fingerprint));
  session_.files.Sync(file_);
  if (change == 0) session_.files.Sync(file_.Parent());
}

}  // namespace forage
