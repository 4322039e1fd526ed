#pragma once

#include <orc/OrcFile.hh>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "formats/write/columnar_writer.h"

namespace forage {

// Joins stripes into an ORC file that every reader of Hive's tables understands.
class OrcOutput {
 public:
  // With `suits_old_hive`, Hive before 2.3 can read it too.
  OrcOutput(AppendingFile file, std::unique_ptr<orc::Type> type, bool suits_old_hive);

  const orc::Type& type() const { return *type_; }
  std::int64_t RetainedBytes() const;

  void AddNote(std::string_view name, std::string_view value);
  // Takes the stripe of a file that has at most one. The first file declares the types, and all
  // have one codec. Safe from any thread.
  void Append(std::string_view small_file, bool has_text_as_binary);
  // After at least one Append().
  void Close(bool has_hybrid_calendar);

 private:
  // Returns the stored size.
  std::size_t WriteChunks(std::string_view message);

  AppendingFile file_;
  std::unique_ptr<orc::Type> type_;
  std::vector<const orc::Type*> columns_;  // By id.
  bool suits_old_hive_;
  mutable std::mutex mutex_;
  bool has_text_as_binary_ = false;
  orc::CompressionKind codec_ = orc::CompressionKind_NONE;
  std::uint64_t chunk_bytes_ = 0;  // The largest of any stripe.
  std::uint64_t row_count_ = 0;
  // These are protobuf's.
  std::string footer_;
  std::string stripe_statistics_;
  std::vector<std::string> statistics_;  // By column id.
};

}  // namespace forage
