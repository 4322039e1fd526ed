#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "formats/avro/avro_datum.h"
#include "iceberg/format/file_io.h"

namespace forage::iceberg {

// Copies every file of a table that names other files, with each path as FileIo now resolves it.
// All else in them stays as it is, whatever the table's format. Data files are not touched.
class PathRewriter {
 public:
  // The copies go into `folder`, and are synced.
  PathRewriter(const FileIo& io, Path folder) : io_(io), folder_(std::move(folder)) {}

  Metadata Rewrite(Metadata metadata);
  std::vector<Path> ReplacedFiles() const;

 private:
  struct Copy {
    std::string uri;
    std::int64_t size_bytes = 0;
    // Of a position delete file.
    std::int64_t rows = 0;
    std::string first_path;
    std::string last_path;
  };

  std::string Moved(const std::string& uri) const;
  void MoveStatisticsFiles(Metadata& metadata) const;
  // Calls `write` with the copy's path, unless the file has been copied already.
  const Copy& CopyOnce(const std::string& uri, const std::function<Copy(const Path&)>& write);
  const Copy& CopyRecords(const std::string& uri, const std::function<void(avro::Datum&)>& edit);
  const Copy& CopyManifestList(const std::string& uri);
  const Copy& CopyManifest(const std::string& uri);
  void RewriteEntry(avro::Datum& entry);
  const Copy& CopyPositionDeletes(const DataFile& deletes);
  const Copy& CopyDeletionVectors(const std::string& uri);

  const FileIo& io_;
  const Path folder_;
  Properties properties_;
  std::map<std::string, Copy> copies_;
};

}  // namespace forage::iceberg
