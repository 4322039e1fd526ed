#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "commit/footprint.h"

// How readers and commits learn of each other, through the entries of one folder. A reader
// registers what it reads. A commit that changes any of it first leaves that reader a notice, which
// says where the files are going and what the catalog held. docs/storage.md has the protocol.
namespace forage {

// A commit changes nothing until this long after its notice. So a reader that has found no notice
// need not look again for this long.
std::chrono::milliseconds NoticePeriod(const Store& store);

// What commits have left for one reader.
struct Inbox {
  // The ids of the commits. Of two that touch the same path, the later has the higher number.
  std::map<std::string, std::int64_t> numbers;
  std::set<std::string> finished;
};

// While it lives, commits that overlap the footprint leave notices, and keep what they remove.
class ReaderRegistration {
 public:
  ReaderRegistration(const Store& store, const Footprint& footprint);
  ~ReaderRegistration();
  ReaderRegistration(const ReaderRegistration&) = delete;
  ReaderRegistration& operator=(const ReaderRegistration&) = delete;

  Inbox ReadInbox() const;

 private:
  Store store_;
  std::string id_;
  std::unique_ptr<FileLock> lock_;
  std::vector<Path> entries_;
};

// A notice's steps lead to where the files lie once the commit has finished, and a step with no
// source stands for any new path. Its changes give the catalog back its former state. They drop a
// table only if they have all its partitions.
Intent ReadNotice(const Store& store, const std::string& commit_id);

// The readers that a commit concerns. Look for them once the draft of its record is written, since
// a reader that registers later sees that draft and waits.
class Audience {
 public:
  Audience(const Store& store, const Intent& intent);

  bool empty() const { return readers_.empty(); }
  // Whether SweepReaders() may find work afterwards.
  bool found_entries() const { return found_entries_; }

  // Returns when the commit may go ahead. `kept` leads from the staging folder to the trash.
  void Notify(const Intent& intent, const std::map<Path, Path>& kept) const;

 private:
  const Store& store_;
  std::map<std::string, Footprint> readers_;
  std::int64_t number_ = 0;
  bool found_entries_ = false;
};

// Tells the commit's readers, if it has any, that the files are where its notice says.
void ConfirmNotice(const Store& store, const std::string& commit_id);

// The commits whose removed files a registered reader may still need.
std::set<std::string> CommitsBeingRead(const Store& store);
// Those of the commits that are over, and whose removed files no reader needs.
std::set<std::string> UnneededCommits(const Store& store, std::set<std::string> ids);

// Removes the entries of dead readers, and the notices and files that no reader needs any longer.
// What it cannot remove stays for the next call.
void SweepReaders(const Store& store) noexcept;

}  // namespace forage
