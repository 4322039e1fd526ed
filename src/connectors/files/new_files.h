#pragma once

#include <string>
#include <vector>

#include "connectors/files/record_files.h"
#include "connectors/interface/input.h"
#include "connectors/interface/taken_files.h"

namespace forage::files {

// What becomes of a taken file that has since changed or moved.
enum class ChangedFiles { kStop, kSkip, kTake };

// Tells the files that a target has taken from those that it has not.
class NewFiles {
 public:
  // Refuses a target whose rows its list of files does not explain.
  NewFiles(const RecordFiles& finder, const ReadPlan& plan, ChangedFiles changed);

  // Returns the files that are to be read, and appends what the user should know to `notes`.
  std::vector<RecordFile> Choose(std::vector<RecordFile> found, ScratchFile& scratch,
                                 std::vector<std::string>& notes);
  // For a chosen file, by its position among them. One with no records is not added, and so it
  // still counts as new once it has some.
  void Add(std::size_t chosen);

  std::int64_t added() const { return added_; }
  // Nothing if the list is as it was. It is valid while this object lives.
  std::optional<Checkpoint> Reached() const;

 private:
  void Remember(const std::string& path, const TakenFile& file);
  // Throws, unless the user has said what becomes of a file that has changed or moved.
  void Doubt(const std::string& path, const std::string& reason);

  const RecordFiles& finder_;
  const std::string target_;
  const ChangedFiles changed_;
  TakenFiles taken_;
  std::vector<std::pair<std::string, TakenFile>> chosen_;
  std::vector<std::string> doubted_;
  std::int64_t added_ = 0;
  bool has_moved_;
};

}  // namespace forage::files
