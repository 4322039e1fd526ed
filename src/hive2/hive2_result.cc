#include <arrow/record_batch.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "hive2/hive2_rows.h"
#include "hive2/hive2_session.h"

namespace forage {
namespace {

constexpr std::int64_t kFetchBytes = 8 << 20;
constexpr std::int64_t kFetchRowsMax = 10'000;
constexpr int kStillExecuting = 2;  // A TStatusCode.
constexpr std::chrono::milliseconds kEmptyFetchPause{10};

std::int64_t BytesInMemory(const thrift::Value& value) {
  auto bytes = static_cast<std::int64_t>(sizeof value + value.text.size());
  for (const thrift::Value& item : value.items) bytes += BytesInMemory(item);
  return bytes;
}

class Hive2Reader : public BatchReader {
 public:
  explicit Hive2Reader(Hive2Result& result) : result_(result) {}
  Batch Next() override { return result_.Next(); }

 private:
  Hive2Result& result_;
};

}  // namespace

Hive2Result::Hive2Result(Hive2Session& session, thrift::Value operation)
    : session_(session), operation_(std::move(operation)) {}

Hive2Result::~Hive2Result() { session_.CallIfAble("CloseOperation", operation_); }

std::unique_ptr<BatchReader> Hive2Result::OpenSplit(std::size_t /*index*/) {
  return std::make_unique<Hive2Reader>(*this);
}

bool Hive2Result::HasRows() {
  if (!peeked_) peeked_ = Fetch();
  return peeked_ != nullptr;
}

Batch Hive2Result::Next() { return peeked_ ? std::exchange(peeked_, nullptr) : Fetch(); }

// Hive and Spark say that no more rows follow even when some do. Impala sends an empty answer when
// it has had no row ready for ten seconds, and then says that more follow. So it takes both signs
// to end a result.
Batch Hive2Result::Fetch() {
  const thrift::Value forward = thrift::I32(0);
  while (!has_ended_ && !schema_.empty()) {
    session_.check_wanted_();
    const thrift::Value answer = session_.Call(
        "FetchResults",
        thrift::Struct({{1, operation_}, {2, forward}, {3, thrift::I64(fetch_rows_)}}));
    if (Batch batch = BatchOfRowSet(schema_, answer[3])) {
      fetch_rows_ = std::clamp<std::int64_t>(
          batch->num_rows() * kFetchBytes / BytesInMemory(answer), 1, kFetchRowsMax);
      return batch;
    }
    has_ended_ = answer[2].number == 0 && answer[1][1].number != kStillExecuting;
    if (!has_ended_) std::this_thread::sleep_for(kEmptyFetchPause);
  }
  return nullptr;
}

}  // namespace forage
