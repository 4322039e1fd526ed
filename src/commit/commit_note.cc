#include "commit/commit_note.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "catalog/documents.h"

namespace forage {
namespace {

// An unknown outcome has no suffix, as the notes of forage 0.2 have none.
constexpr auto kNoteSuffixes = std::to_array<std::string_view>(
    {".preparing", ".prepared", ".publishing", "", ".skip", ".repeat"});

Path NotesFolder(const Store& store) { return store.control_folder / "exports"; }

Path NoteFile(const Store& store, const std::string& id, CommitNote::State state) {
  return NotesFolder(store) / fmt::format("{}{}", id, kNoteSuffixes[static_cast<int>(state)]);
}

std::optional<CommitNote> ReadNote(const Store& store, const Path& file) {
  CommitNote note{.id = Split(file.Name(), '.').front(), .description = "forage export"};
  const auto suffix = std::ranges::find(kNoteSuffixes, file.Name().substr(note.id.size()));
  if (suffix == kNoteSuffixes.end()) return std::nullopt;
  note.state = static_cast<CommitNote::State>(suffix - kNoteSuffixes.begin());
  std::string text;
  try {
    text = store.files.ReadAll(file);
  } catch (const Error&) {
    if (store.files.Exists(file)) throw;
    return std::nullopt;  // An export to another table has just moved on.
  }
  if (text.ends_with(" end")) return note;
  const nlohmann::json json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object()) return std::nullopt;  // Cut short, so nothing was sent after it.
  note.description = json.at("description");
  note.key = {json.at("key"), json.at("target_names")};
  note.commit_id = json.at("commit_id");
  return note;
}

}  // namespace

void CommitNote::Write(const Store& store) const {
  const Path file = NoteFile(store, id, state);
  store.files.MakeFolders(file.Parent());
  store.files.Remove(file);
  store.files.Append(file, DocumentText({{"description", description},
                                         {"key", key.key},
                                         {"target_names", key.target_names},
                                         {"commit_id", commit_id}}));
  store.files.Sync(file);
  store.files.Sync(file.Parent());
}

void CommitNote::Advance(const Store& store, State next) {
  if (next == state) return;
  store.files.Replace(NoteFile(store, id, state), NoteFile(store, id, next));
  state = next;
  store.files.Sync(NotesFolder(store));
}

// Durably, as a note that came back after a power cut would speak of a commit that never was.
void CommitNote::Remove(const Store& store) const {
  // S3 copies, so an interrupted change of state may have left two files. The earlier state counts.
  for (auto each = std::ssize(kNoteSuffixes); each-- > 0;) {
    const Path file = NoteFile(store, id, static_cast<State>(each));
    if (store.files.Exists(file)) store.files.Remove(file);
  }
  store.files.Sync(NotesFolder(store));
}

std::vector<CommitNote> ListCommitNotes(const Store& store) {
  std::vector<CommitNote> notes;
  for (const FileInfo& file : store.files.List(NotesFolder(store))) {
    if (auto note = ReadNote(store, file.path)) notes.push_back(*std::move(note));
  }
  std::ranges::sort(notes, {},
                    [](const CommitNote& note) { return std::tie(note.id, note.state); });
  notes.erase(std::ranges::unique(notes, {}, &CommitNote::id).begin(), notes.end());
  return notes;
}

std::optional<CommitNote> FindCommitNote(const Store& store, const std::string& id) {
  const std::vector<CommitNote> notes = ListCommitNotes(store);
  const auto found = std::ranges::find(notes, id, &CommitNote::id);
  return found == notes.end() ? std::nullopt : std::optional(*found);
}

std::vector<UnsettledRun> ListUnsettledExports(const Store& store) {
  std::vector<UnsettledRun> runs;
  for (const CommitNote& note : ListCommitNotes(store)) {
    if (note.state < CommitNote::State::kSkip) runs.push_back({note.id, {note.description}});
  }
  return runs;
}

bool SettleExport(const Store& store, const std::string& id, bool skips) {
  std::optional<CommitNote> note = FindCommitNote(store, id);
  if (note) note->Advance(store, skips ? CommitNote::State::kSkip : CommitNote::State::kRepeat);
  return note.has_value();
}

}  // namespace forage
