#include "connectors/mysql/write/commit_record.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "base/console.h"
#include "base/text.h"
#include "connectors/mysql/write/commit_outcome.h"

namespace forage::mysql {
namespace {

using NoteState = CommitNote::State;

std::string LookAndSettle(const std::string& id) {
  return "look for the rows in MySQL; " + HowToSettle(id);
}

}  // namespace

// A hash, since the user's SQL may hold secrets. forage 0.2 named its notes thus.
std::string RecordedWrite::Token() const {
  const std::string run =
      Join({target.address.ToString(), target.address.socket, source_identity}, "\n");
  return fmt::format("{:016x}", StableHash(once.empty() ? run : once));
}

CommitRecord::CommitRecord(const Store& store, const RecordedWrite& request)
    : store_(store), request_(request), is_append_(request.IsAppend()), token_(request.Token()) {
  const std::string address = NameByAddress(request.target.address);
  std::random_device random;
  note_ = {.id = fmt::format("{:016x}", StableHash(address + '\0' + request.once)),
           .description = "forage export " + request.target.address.ToString(),
           .key = {request.once, {address}}};
  note_.commit_id = fmt::format("forage-{}-{:08x}{:08x}", note_.id, random(), random());
  if (note_.key.WasCommitted(store) && !FindCommitNote(store, note_.id)) throw AlreadyCommitted();
  if (is_append_ && request.once.empty()) store.receipts->AwaitRunWith(store, token_);
}

WriteRequest CommitRecord::Target() const {
  WriteRequest target = request_.target;
  if (is_append_ && !request_.once.empty()) target.commit_id = note_.commit_id;
  return target;
}

bool CommitRecord::IsOwn(const CommitNote& note) const {
  if (note.commit_id.empty()) return note.id == token_;
  return note.key.key == request_.once &&
         (note.id == note_.id || note.key.target_names.back() == note_.key.target_names.back());
}

// Ends a transaction that is still prepared. Returns whether the rows are committed, if known.
std::optional<bool> CommitRecord::Outcome(Connection& connection, const CommitNote& note) const {
  if (note.state == NoteState::kPublishing) return WasPublished(connection, note.commit_id);
  if (note.state == NoteState::kUnknown) return std::nullopt;
  const bool commits = note.state == NoteState::kPrepared || note.state == NoteState::kSkip;
  const bool was_prepared =
      !note.commit_id.empty() && EndPrepared(connection, note.commit_id, commits);
  // The server that prepared it keeps it until it is committed. Another may never have had it.
  if (note.state == NoteState::kPrepared && !was_prepared &&
      note.key.target_names.back() != note_.key.target_names.back()) {
    return std::nullopt;
  }
  return commits;
}

// For a note whose rows are committed. A failure leaves the note, which the next run closes.
void CommitRecord::Close(Connection& connection, const CommitNote& note,
                         std::vector<std::string>& notes) const {
  if (!(note.commit_id.empty() ? note_ : note).key.Record(store_, notes)) return;
  try {
    if (note.state == NoteState::kPublishing) RemoveCommitComment(connection, note.commit_id);
    note.Remove(store_);
  } catch (const Error& error) {
    notes.push_back(fmt::format("The next export to the table will clear up: {}", error.what()));
  }
}

// Other exports' notes are settled too, as a prepared transaction holds locks on the table.
void CommitRecord::SettleEarlierRuns(Connection& connection) {
  const std::string server = NameByServer(connection);
  note_.key.target_names.push_back(server);
  for (const CommitNote& note : ListCommitNotes(store_)) {
    const bool is_own = IsOwn(note);
    if (!is_own && (note.commit_id.empty() || note.key.target_names.back() != server)) continue;
    const std::optional<bool> is_committed =
        note.key.WasCommitted(store_) ? true : Outcome(connection, note);
    if (is_committed == false) {
      note.Remove(store_);
    } else if (is_committed == true) {
      std::vector<std::string> notes;
      Close(connection, note, notes);
      for (const std::string& line : notes) PrintMessage(line);
      if (is_own) throw AlreadyCommitted();
    } else if (is_own && !note_.key.WasCommitted(store_)) {
      throw CommitUnknown({request_.target.address.ToString(),
                           "an interrupted run of this export may have committed its rows, so "
                           "this run added nothing",
                           LookAndSettle(note.id)});
    }
  }
  if (note_.key.WasCommitted(store_)) throw AlreadyCommitted();
  if (is_append_ && request_.once.empty()) store_.receipts->Check(store_, token_);
}

void CommitRecord::Begin(NoteState state) {
  if (!is_append_ || std::exchange(has_begun_, true)) return;
  if (request_.once.empty()) {
    receipt_ = store_.receipts->Write(store_, {.description = note_.description, .token = token_});
  } else {
    note_.state = state;
    note_.Write(store_);
  }
}

void CommitRecord::BeginUnsafeWrite() { Begin(NoteState::kUnknown); }

// A failure here must not hide the outcome. What stays only makes the next run ask.
void CommitRecord::Discard() {
  if (!std::exchange(has_begun_, false)) return;
  try {
    if (receipt_) store_.files.Remove(*receipt_);
    if (!request_.once.empty()) note_.Remove(store_);
  } catch (const Error& error) {
    PrintMessage(fmt::format("Warning: {}", error.what()));
  }
}

std::string CommitRecord::HowToGoOn() const {
  if (!has_begun_) return "";
  if (receipt_) return LookAndSettle(receipt_->Parent().Name());
  if (note_.state == NoteState::kUnknown) return LookAndSettle(note_.id);
  return "run it again with the same --once key, which finds out and adds no row twice";
}

CommitSummary CommitRecord::CommitExactly(MysqlSink& sink, std::int64_t rows) {
  Begin(sink.creates_table() ? NoteState::kPublishing : NoteState::kPreparing);
  CommitSummary summary;
  try {
    if (!sink.creates_table()) {
      sink.Prepare();
      note_.Advance(store_, NoteState::kPrepared);
    }
    summary = sink.Commit();
  } catch (const Error& failure) {
    std::unique_ptr<Connection> again;
    std::optional<bool> is_committed;
    try {
      again = sink.Reconnect();
      is_committed = Outcome(*again, note_);
      if (is_committed == true && NameByServer(*again) != note_.key.target_names.back())
        is_committed.reset();
    } catch (const Error&) {
      is_committed.reset();
    }
    if (!is_committed) {
      throw CommitUnknown({request_.target.address.ToString(),
                           fmt::format("the commit of {} was cut off, and the server has not "
                                       "said how it ended",
                                       Counted(rows, "row"))});
    }
    if (!*is_committed && failure.kind() != ErrorKind::kCommitUnknown) throw;
    if (!*is_committed) {
      throw TransientError({request_.target.address.ToString(),
                            "the commit did not reach the server, and nothing was changed",
                            "run the command again"});
    }
    summary = sink.Summary();
    Close(*again, note_, summary.notes);
    return summary;
  }
  Close(sink.connection(), note_, summary.notes);
  return summary;
}

CommitSummary CommitRecord::Commit(MysqlSink& sink, std::int64_t rows) {
  if (sink.CommitsExactly()) return CommitExactly(sink, rows);
  if (rows > 0) Begin(NoteState::kUnknown);
  CommitSummary summary = sink.Commit();
  if (has_begun_ && !receipt_) {
    Close(sink.connection(), note_, summary.notes);
  } else {
    note_.key.Record(store_, summary.notes);
  }
  return summary;
}

}  // namespace forage::mysql
