#pragma once

#include <orc/OrcFile.hh>

#include <string>

// What the end of an ORC file tells its readers, and liborc neither shows nor lets a writer choose.
namespace forage {

struct OrcMarks {
  // Days before 15 October 1582 are those of the Julian calendar.
  bool has_hybrid_calendar = false;
  // Hive before 2.3 can read it.
  bool suits_old_hive = false;
};

OrcMarks OrcMarksOf(const orc::Reader& file);

// The file's serialized tail, with each TIMESTAMP declared as an instant. Given that, liborc
// applies no time zone to them.
std::string OrcTailWithInstants(const orc::Reader& file);

// Hive before 2.3 looks for the range of a timestamp column in fields that liborc leaves empty.
// A query with a condition on that column then fails, or skips all the rows.
bool MustHideOrcStatistics(const orc::Type& type, bool suits_old_hive);

// The postscript, and the byte after it, take no more than this.
inline constexpr std::size_t kOrcPostscriptMaxBytes = 256;

// Edits the last bytes of a file that liborc has written, which must hold its whole postscript.
void MarkOrcTail(std::string& tail, OrcMarks marks, const orc::Type& type, bool is_compressed);

}  // namespace forage
