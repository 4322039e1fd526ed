#pragma once

#include <string_view>

#include "base/byte_buffer.h"
#include "connectors/mysql/write/repertoire.h"
#include "connectors/mysql/write/target_table.h"

namespace forage::mysql {

// Appends the one spelling from which MySQL stores exactly the value that `text` stands for. Throws
// an Error with no place if the column cannot hold it. `repertoire` is null for utf8mb4.
// `json_decimals` is as for AppendJsonDocument(). Without it, such numbers are refused.
void AppendCell(std::string_view text, const TargetColumn& column, const Repertoire* repertoire,
                ByteBuffer& out, std::string* json_decimals = nullptr);

}  // namespace forage::mysql
