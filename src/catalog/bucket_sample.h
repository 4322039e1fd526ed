#pragma once

#include <cstdint>

namespace forage {

// The reader wants only the rows for which the hash of the table's bucket columns leaves this
// remainder. A scan may skip the files that cannot hold any.
struct BucketSample {
  std::int64_t remainder = 0;
  std::int64_t divisor = 1;
};

}  // namespace forage
