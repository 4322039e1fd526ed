#pragma once

#include "formats/format_table.h"

// ORC files.
namespace forage {

extern const FormatSpec kOrcSpec;

// Whether a writer with these properties stores days on the hybrid calendar.
bool OrcHasHybridCalendar(const Properties& properties);

std::unique_ptr<ColumnarWriter> NewOrcWriter(AppendingFile file, const Schema& schema,
                                             const Properties& properties);
std::unique_ptr<FileMerger> NewOrcMerger(FileSystem& files);

}  // namespace forage
