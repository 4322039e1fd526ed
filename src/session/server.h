#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hive2/hive2_session.h"
#include "hiveql/syntax/lexer.h"
#include "session/script_progress.h"

namespace forage {

class SessionState;

// Sends a session's statements to HiveServer2 or Spark as they are, so that all of the server's
// SQL works. It connects for the first of them.
class SessionServer {
 public:
  // The URL's settings, variables and database become the session's.
  SessionServer(SessionState& session, Hive2Url url);

  // False for what belongs to the client: SOURCE, `!`, QUIT, and setting its own variables.
  bool Takes(std::string_view statement) const;
  void Run(const hiveql::SourceText& source);

  // Passes on a setting that the session has just taken, unless it is the client's.
  void Define(std::string_view name);
  void Use(const std::string& database);

 private:
  Hive2Session& Connected();
  void RunSet(std::string_view argument);
  void Send(const std::string& sql, StatementEffect effect);
  // These take a statement's tokens, with its words in lower case.
  StatementEffect EffectOf(const std::vector<hiveql::Token>& tokens) const;
  void NoteSessionChange(const std::vector<hiveql::Token>& tokens);

  SessionState& session_;
  Hive2Url url_;
  std::optional<Hive2Session> connection_;
  // By name with database, whether it owns its rows. Those put into a view go elsewhere, and last.
  std::map<std::string, bool> temporary_tables_;
};

}  // namespace forage
