#include "commit/intent.h"

#include <nlohmann/json.hpp>

#include <ranges>
#include <set>

#include "base/error.h"
#include "catalog/documents.h"
#include "storage/sync_together.h"

namespace forage {
namespace {

constexpr int kIntentVersion = 1;

void SyncChangedFolders(FileSystem& files, const std::vector<Step>& steps) {
  std::set<Path> folders;
  for (const Step& step : steps) {
    folders.insert(step.to.Parent());
    if (step.from) folders.insert(step.from->Parent());
  }
  std::erase_if(folders, [&](const Path& folder) {
    return !files.IsOnMachine(folder) || !files.Exists(folder);
  });
  SyncTogether(files, {folders.begin(), folders.end()});
}

// A rename that has happened leaves `to` filled or `from` empty, so this never repeats one.
void RenameUnlessDone(FileSystem& files, const Path& from, const Path& to) {
  if (!files.Exists(from) || files.Exists(to)) return;
  files.MakeFolders(to.Parent());
  files.Rename(from, to);
}

Error NameTaken(const FileSystem& files, const Path& path) {
  return Error({.place = files.MachinePath(path),
                .cause = "another program has taken this name since the commit began",
                .fix = "rename it, and run the command again"});
}

// A Metastore makes an empty folder for each table that it is given back.
void MakeWayForReturn(FileSystem& files, const Step& removal) {
  const std::optional<FileInfo> taken = files.Stat(*removal.from);
  if (!taken || !files.Exists(removal.to)) return;
  if (!taken->is_folder || !files.ListDataFiles(taken->path).empty())
    throw NameTaken(files, taken->path);
  files.Remove(taken->path);
}

}  // namespace

void WriteIntent(const Intent& intent, const std::function<void(std::string_view)>& write) {
  std::string piece;
  const auto add_line = [&](const nlohmann::json& line) {
    piece += DocumentText(line) + '\n';
    if (piece.size() > 1 << 20) write(std::exchange(piece, {}));
  };
  add_line({{"version", kIntentVersion},
            {"description", intent.description},
            {"token", intent.token},
            {"run", intent.run},
            {"resources", intent.resources},
            {"swap_folders", intent.swap_folders},
            {"conflict", intent.conflict},
            {"has_swapped_some", intent.has_swapped_some}});
  for (const Step& step : intent.steps) {
    nlohmann::json line = {{"to", step.to}};
    if (step.from) line["from"] = *step.from;
    add_line(line);
  }
  const Schema* columns = nullptr;  // Of the partitions that follow.
  for (const CatalogChange& change : intent.changes) {
    const auto* put = std::get_if<PutPartition>(&change);
    if (put != nullptr && columns != put->partition.columns.get() &&
        (columns == nullptr || *columns != *put->partition.columns.get())) {
      columns = put->partition.columns.get();
      add_line({{"columns", *columns}});
    }
    add_line(change);
  }
  write(piece);
}

Intent ParseIntent(std::string_view text) {
  const auto next_line = [&] {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return nlohmann::json::parse(line);
  };
  try {
    const nlohmann::json header = next_line();
    if (header.at("version") != kIntentVersion) {
      throw Error({.cause = "a newer forage wrote this record", .fix = "upgrade forage"});
    }
    Intent intent{.description = header.at("description"),
                  .token = header.at("token"),
                  .run = header.value("run", ""),
                  .resources = header.at("resources"),
                  .swap_folders = header.value("swap_folders", std::vector<Path>()),
                  .conflict = header.value("conflict", ""),
                  .has_swapped_some = header.value("has_swapped_some", false)};
    SharedSchema columns;
    while (!text.empty()) {
      const nlohmann::json line = next_line();
      if (line.contains("to")) {
        intent.steps.push_back({.to = line["to"]});
        if (line.contains("from")) intent.steps.back().from = line["from"].get<Path>();
      } else if (line.contains("columns")) {
        columns = line["columns"].get<Schema>();
      } else {
        intent.changes.push_back(line);
        if (auto* put = std::get_if<PutPartition>(&intent.changes.back()))
          put->partition.columns = columns;
      }
    }
    return intent;
  } catch (const nlohmann::json::exception& error) {
    throw Error({.cause = std::string("the record is damaged: ") + error.what()});
  }
}

void RunSteps(FileSystem& files, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.from) {
      files.Rename(*step.from, step.to);
    } else {
      files.MakeFolder(step.to);
    }
  }
  SyncChangedFolders(files, steps);
}

void FinishSteps(FileSystem& files, const std::vector<Step>& steps) {
  for (const Step& step : steps) {
    if (step.from) {
      files.ResumeRename(*step.from, step.to);
      if (IsStaged(*step.from) && files.Exists(*step.from) && files.Exists(step.to)) {
        throw NameTaken(files, step.to);
      }
      RenameUnlessDone(files, *step.from, step.to);
    } else {
      files.MakeFolders(step.to);
    }
  }
  SyncChangedFolders(files, steps);
}

void UndoSteps(FileSystem& files, const std::vector<Step>& steps) {
  for (const Step& step : std::views::reverse(steps)) {
    if (step.from) {
      files.ResumeRename(*step.from, step.to);
      files.ResumeRename(step.to, *step.from);
      if (IsStaged(step.to)) MakeWayForReturn(files, step);
      RenameUnlessDone(files, step.to, *step.from);
    } else if (const auto made = files.Stat(step.to);
               made && made->is_folder && files.List(step.to).empty()) {
      files.Remove(step.to);
    }
  }
  SyncChangedFolders(files, steps);
}

}  // namespace forage
