#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "hiveql/statements/statement.h"
#include "storage/path.h"

namespace forage {

class SessionState;

// The tables whose rows or definition the statement changes.
std::vector<hiveql::TableReference> TablesChangedBy(const hiveql::Statement& statement);

// Calls `execute`, unless an interrupted run of the script has made the statement's change. Where
// only the user can say whether to make it again, this throws CommitUnknown.
void RunUnlessDone(SessionState& session, const hiveql::SourceText& source,
                   const hiveql::Statement& statement, const std::function<void()>& execute);

enum class StatementEffect { kNone, kOnSession, kLasting, kOnBoth };

// Lets a script be run again after a failure or a crash, with each lasting change made once.
//
// The changes are numbered, and a file records each before it starts. So all but the last on record
// have finished, and whether the last has is told by the key that its commit carries. What lasts
// only for a session, such as SET, USE and temporary tables, runs every time.
class ScriptProgress {
 public:
  // `key` is the same for every attempt, and used for nothing else.
  ScriptProgress(SessionState& session, Path file, std::string key);

  // Calls `execute`, unless an earlier attempt got past the statement. Throws if that attempt ran
  // another change in its place.
  void Run(const hiveql::SourceText& source, const hiveql::Statement& statement,
           const std::function<void()>& execute);

  // The same for `sql` that a server runs. Its changes carry no key, so this throws CommitUnknown
  // at one whose end an earlier attempt did not see.
  void RunOnServer(const hiveql::SourceText& source, const std::string& sql, StatementEffect effect,
                   const std::function<void()>& execute);

 private:
  void Skip(const hiveql::SourceText& source, const std::string& fingerprint,
            StatementEffect effect);
  std::string KeyOf(std::size_t change) const;
  void Record(std::size_t change, const std::string& fingerprint);

  SessionState& session_;
  Path file_;
  std::string key_;
  std::vector<std::string> finished_;  // Fingerprints, from earlier attempts.
  std::size_t next_ = 0;
};

}  // namespace forage
