#include "session/server.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "hiveql/statements/script.h"
#include "hiveql/syntax/server_text.h"
#include "session/state.h"

namespace forage {
namespace {

using Tokens = std::vector<hiveql::Token>;

bool IsWordAmong(const hiveql::Token& token, std::initializer_list<std::string_view> words) {
  return token.kind == hiveql::TokenKind::kWord &&
         std::ranges::find(words, token.text) != words.end();
}

bool IsClientsSetting(std::string_view name) {
  return name.starts_with("hivevar:") || name.starts_with("env:") || name.starts_with("system:") ||
         name.starts_with("hive.cli.") || name.starts_with("hiveconf:hive.cli.");
}

bool CreatesTemporary(const Tokens& tokens) {
  const auto word = std::find_if_not(tokens.begin() + 1, tokens.end(), [](const auto& token) {
    return IsWordAmong(token, {"or", "replace"});
  });
  return IsWordAmong(tokens.front(), {"create"}) && IsWordAmong(*word, {"temporary", "temp"});
}

bool PrecedesTarget(const Tokens& tokens, std::size_t i) {
  if (i == 0) return IsWordAmong(tokens[0], {"update"});
  if (IsWordAmong(tokens[i], {"from"})) return IsWordAmong(tokens[i - 1], {"delete"});
  return IsWordAmong(tokens[i], {"into", "table", "view"}) &&
         !IsWordAmong(tokens[i - 1], {"lateral"});
}

// The tables that follow INTO, TABLE, VIEW, UPDATE or DELETE FROM.
std::vector<std::string> TargetsOf(const Tokens& tokens, const std::string& database) {
  std::vector<std::string> targets;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (!PrecedesTarget(tokens, i)) continue;
    while (IsWordAmong(tokens[++i], {"table", "if", "not", "exists"})) continue;
    const bool is_qualified = i + 2 < tokens.size() && tokens[i + 1].text == ".";
    targets.push_back(is_qualified ? tokens[i].text + '.' + tokens[i + 2].text
                                   : database + '.' + tokens[i].text);
  }
  return targets;
}

Tokens LowerCaseTokens(const hiveql::SourceText& source) {
  Tokens tokens = Tokenize(std::make_shared<const hiveql::SourceText>(source));
  for (hiveql::Token& token : tokens) token.text = ToLower(token.text);
  return tokens;
}

std::string_view ArgumentOfSet(std::string_view statement) {
  return Trim(Trim(statement).substr(std::string_view("set").size()));
}

}  // namespace

SessionServer::SessionServer(SessionState& session, Hive2Url url)
    : session_(session), url_(std::move(url)) {
  url_.Check(session_.warehouse.settings().hadoop_properties);  // Refuses it before any work.
  session_.database = url_.database.empty() ? kDefaultDatabase : ToLower(url_.database);
  for (const auto& [prefix, pairs] :
       {std::pair("hiveconf:", &url_.hiveconfs), std::pair("hivevar:", &url_.hivevars)}) {
    for (const std::string& pair : *pairs) {
      const std::size_t equals = pair.find('=');
      session_.settings.Set(prefix + pair.substr(0, equals), pair.substr(equals + 1));
    }
  }
}

Hive2Session& SessionServer::Connected() {
  if (!connection_) connection_.emplace(url_, session_.warehouse.settings());
  return *connection_;
}

bool SessionServer::Takes(std::string_view statement) const {
  statement = Trim(statement);
  const std::string word = hiveql::CommandWord(statement);
  if (word == "set") {
    const std::string_view argument = ArgumentOfSet(statement);
    // A server may print a secret that the script has set, so forage answers for it.
    const std::optional<std::string> value = session_.settings.Find(argument);
    return !IsClientsSetting(argument) && (!value || *value == session_.settings.Shown(argument));
  }
  return word != "source" && word != "!" && !EqualsIgnoreCase(statement, "quit") &&
         !EqualsIgnoreCase(statement, "exit");
}

void SessionServer::Define(std::string_view name) {
  if (IsClientsSetting(name)) return;
  if (name.starts_with("hiveconf:")) name.remove_prefix(name.find(':') + 1);
  const std::string_view key = name.substr(name.starts_with("metaconf:") ? name.find(':') + 1 : 0);
  const std::string pair = fmt::format("{}={}", name, session_.settings.Get(key));
  if (connection_) {
    connection_->Execute("SET " + pair);
  } else {
    url_.hiveconfs.push_back(pair);  // Some settings count only when a session opens.
  }
}

void SessionServer::Use(const std::string& database) {
  if (connection_) connection_->Use(database);
  url_.database = session_.database = database;
}

void SessionServer::RunSet(std::string_view argument) {
  const std::size_t equals = argument.find('=');
  if (equals == std::string_view::npos) {
    const bool is_question = argument.find_first_of(" \t\n") == std::string_view::npos;
    return Send(fmt::format("SET {}", argument),
                is_question ? StatementEffect::kNone : StatementEffect::kOnSession);
  }
  const std::string_view name = Trim(argument.substr(0, equals));
  Connected();
  session_.settings.Set(name, Trim(argument.substr(equals + 1)));
  Define(name);
}

StatementEffect SessionServer::EffectOf(const Tokens& tokens) const {
  using enum StatementEffect;
  const hiveql::Token& first = tokens.front();
  if (IsWordAmong(first, {"show", "describe", "desc", "explain"})) return kNone;
  if (first.text == "(" || IsWordAmong(first, {"select", "with", "from", "values", "table"})) {
    const auto changes = [](const hiveql::Token& token) {
      return IsWordAmong(token, {"insert", "update", "delete", "merge"});
    };
    if (std::ranges::none_of(tokens, changes)) return kNone;
  }
  if (CreatesTemporary(tokens) ||
      IsWordAmong(first, {"use", "cache", "uncache", "clear", "refresh", "reload", "declare"})) {
    return kOnSession;
  }
  const std::vector<std::string> targets = TargetsOf(tokens, session_.database);
  const auto temporary = std::ranges::count_if(targets, [&](const std::string& name) {
    const auto table = temporary_tables_.find(name);
    return table != temporary_tables_.end() &&
           (table->second || IsWordAmong(first, {"drop", "alter"}));
  });
  if (temporary == 0) return kLasting;
  return temporary == std::ssize(targets) ? kOnSession : kOnBoth;
}

void SessionServer::NoteSessionChange(const Tokens& tokens) {
  if (IsWordAmong(tokens.front(), {"use"})) session_.database = tokens[tokens.size() - 2].text;
  for (std::string& name : TargetsOf(tokens, session_.database)) {
    if (IsWordAmong(tokens.front(), {"drop"})) temporary_tables_.erase(name);
    if (!CreatesTemporary(tokens)) continue;
    temporary_tables_[std::move(name)] = std::ranges::none_of(tokens, [](const auto& token) {
      return IsWordAmong(token, {"view", "using", "external", "location"});
    });
  }
}

void SessionServer::Run(const hiveql::SourceText& source) {
  if (!IsValidUtf8(source.text)) {
    throw Error({.cause = "this text is not UTF-8",
                 .fix = "convert the script, as with iconv -f GBK -t UTF-8"});
  }
  const std::string word = hiveql::CommandWord(Trim(source.text));
  if (word == "set") return RunSet(ArgumentOfSet(source.text));
  const std::string_view argument = Trim(Trim(source.text).substr(word.size()));
  if (word == "reset" && argument.empty()) session_.settings.Reset();
  const bool is_sql = word.empty();
  const Tokens tokens = is_sql ? LowerCaseTokens(source) : Tokens();
  if (tokens.size() == 1) return;  // Only a comment.
  const std::string sql = is_sql ? WithParametersAsLiterals(source) : source.text;
  StatementEffect effect = word == "dfs" ? StatementEffect::kLasting : StatementEffect::kOnSession;
  if (is_sql) effect = EffectOf(tokens);

  const auto send = [&] { Send(sql, effect); };
  Connected();
  if (session_.progress) {
    session_.progress->RunOnServer(source, sql, effect, send);
  } else {
    send();
  }
  if (is_sql) NoteSessionChange(tokens);
}

void SessionServer::Send(const std::string& sql, StatementEffect effect) {
  const bool may_write = effect == StatementEffect::kLasting || effect == StatementEffect::kOnBoth;
  const std::unique_ptr<Hive2Result> result = Connected().Execute(sql, may_write);
  // Spark gives even a CREATE a column, with no rows. A change has been made by now, so a failure
  // to fetch what it has to say must not pass for its own.
  try {
    if (effect != StatementEffect::kNone && !result->HasRows()) return session_.Report("Done");
  } catch (const Error& error) {
    if (!may_write) throw;
    return session_.output.Warn(fmt::format("the statement ran, but {}", error.what()));
  }
  const std::vector<std::string> headings = ColumnNames(result->schema());
  const std::int64_t count = session_.output.Rows(*result, headings, session_.HiveHeader(headings));
  session_.Report(Counted(count, "row"));
}

}  // namespace forage
