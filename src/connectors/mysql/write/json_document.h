#pragma once

#include <string>
#include <string_view>

#include "base/byte_buffer.h"

namespace forage::mysql {

// Appends JSON from which MySQL stores the same document, or throws an Error with no place.
// MySQL drops a repeated key, and most versions misread the last digit of many a double, with no
// warning.
//
// MySQL reads no JSON text as a DECIMAL. So a number that only a DECIMAL holds is appended as 0,
// and `decimals` gets the arguments with which JSON_REPLACE puts it in: ", PATH, NUMBER".
void AppendJsonDocument(std::string_view json, bool misreads_doubles, ByteBuffer& out,
                        std::string* decimals);

}  // namespace forage::mysql
