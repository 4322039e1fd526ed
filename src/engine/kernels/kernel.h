#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/byte_buffer.h"
#include "engine/clock.h"
#include "engine/kernels/map_vectors.h"
#include "engine/query_stopper.h"
#include "engine/vectors.h"

namespace forage::hiveql {
struct NativeSignature;
}

namespace forage::engine {

// What a kernel keeps between calls. Each use of it in the SQL has its own, on each thread.
struct KernelMemory {
  std::shared_ptr<void> state;
  ByteBuffer scratch;
};

// Some rows of one of Hive's functions. hiveql/functions has converted the arguments.
struct KernelCall {
  std::vector<VectorReader> in;
  VectorWriter out;
  std::size_t row_count;
  const QueryClock& clock;
  // MapRows() and SetRows() ask it before each row. A kernel that can be slow on one row asks too.
  const QueryStopper& stopper;
  KernelMemory& memory;
  const void* prepared = nullptr;  // What Kernel::prepare made.

  RowRange Rows() const { return {0, row_count}; }

  // A kernel may use one type of state.
  template <typename State>
  State& Kept() {
    if (!memory.state) memory.state = std::make_shared<State>();
    return *static_cast<State*>(memory.state.get());
  }

  // Empty, to build one row's text in.
  ByteBuffer& Scratch() {
    memory.scratch.Truncate(0);
    return memory.scratch;
  }
};

struct Kernel {
  std::string_view name;
  void (*run)(KernelCall& call);
  bool is_volatile = false;  // DuckDB must run it for just the rows that reach it.
  // Makes what all threads share from the signature's constants.
  std::shared_ptr<const void> (*prepare)(const hiveql::NativeSignature& signature) = nullptr;
};

template <typename Value>
Value ReadValue(const VectorReader& vector, Row row) {
  if constexpr (std::is_same_v<Value, std::string_view>) {
    return vector.Text(row);
  } else if constexpr (std::is_same_v<Value, double>) {
    return vector.Real(row);
  } else if constexpr (std::is_same_v<Value, Timestamp>) {
    return Timestamp::FromNanos(vector.Get<Int128>(row));
  } else if constexpr (std::is_same_v<Value, Int128>) {
    return vector.Wide(row);
  } else {
    return static_cast<Value>(vector.Integer(row));
  }
}

template <typename Value>
void WriteValue(VectorWriter& vector, Row row, const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    if (!value) return vector.SetNull(row);
    WriteValue(vector, row, *value);
  } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
    vector.SetText(row, value);
  } else if constexpr (std::is_floating_point_v<Value>) {
    vector.SetReal(row, value);
  } else if constexpr (std::is_same_v<Value, Timestamp>) {
    vector.Set(row, value.ToNanos());
  } else {
    vector.SetInteger(row, value);
  }
}

// Sets each row to `function` of its arguments, which are read as the lambda's parameter types.
// A NULL argument or an empty optional gives NULL.
template <typename Function>
void MapRows(KernelCall& call, const Function& function) {
  MapVectorsAs(
      call.in, call.out, call.row_count, [&stopper = call.stopper] { stopper.ThrowIfStopped(); },
      function, &Function::operator());
}

template <typename Function>
void MapVector(const VectorReader& in, VectorWriter& out, const Function& function) {
  MapVectorsAs({&in, 1}, out, in.size(), [] {}, function, &Function::operator());
}

// Calls `set` for the rows whose first `strict_count` arguments are there. The others are NULL.
void SetRows(KernelCall& call, std::size_t strict_count, const auto& set) {
  std::uint64_t nulls = 0;
  for (const Row row : call.Rows()) {
    call.stopper.ThrowIfStopped();
    nulls >>= 1;
    if (row % kBlockRows == 0) {
      for (std::size_t i = 0; i < strict_count; ++i) nulls |= call.in[i].NullsOfBlock(row);
    }
    if ((nulls & 1) != 0) {
      call.out.SetNull(row);
    } else {
      set(row);
    }
  }
}

// What is compiled from a text that is nearly always the same, such as a pattern.
template <typename Compiled>
class CompiledCache {
 public:
  // Valid until the next call.
  Compiled& Get(std::string_view text) {
    if (last_ == nullptr || last_->first != text) Find(text);
    return last_->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  [[gnu::noinline]] void Find(std::string_view text) {
    constexpr std::size_t kEntriesMax = 256;
    last_ = nullptr;
    auto entry = entries_.find(text);
    if (entry == entries_.end()) {
      if (entries_.size() == kEntriesMax) entries_.clear();
      entry = entries_.try_emplace(std::string(text), text).first;
    }
    last_ = &*entry;
  }

  std::unordered_map<std::string, Compiled, Hash, std::equal_to<>> entries_;
  std::pair<const std::string, Compiled>* last_ = nullptr;
};

// Refuses to build a larger value from a count in the query.
void CheckTextSize(Int128 bytes);

}  // namespace forage::engine
