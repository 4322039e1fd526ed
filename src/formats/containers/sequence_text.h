#pragma once

#include <memory>

#include "formats/read/byte_stream.h"

namespace forage {

// A SequenceFile as `hadoop fs -text` shows it: on each line a key, a tab and a value. It refuses
// a class that it cannot show. The file must outlive the stream.
std::unique_ptr<ByteStream> StreamSequenceText(const InputFile& file);

}  // namespace forage
