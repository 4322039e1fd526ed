#pragma once

#include "formats/records/record_writer.h"

namespace forage {

// CSV, TSV and JSON. Rows are encoded on other threads, so a later call may throw for them.
std::unique_ptr<RecordWriter> NewTextRecordWriter(const std::string& machine_path,
                                                  const Schema& schema, const FileStyle& style);

}  // namespace forage
