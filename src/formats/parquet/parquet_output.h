#pragma once

#include <arrow/io/interfaces.h>

#include <functional>
#include <string_view>

namespace forage {

// Passes what libparquet writes to a function. An Error from that passes through the library, which
// keeps the cause and the fix of a full disk.
class ParquetOutput : public arrow::io::OutputStream {
 public:
  explicit ParquetOutput(std::function<void(std::string_view)> take) : take_(std::move(take)) {}

  arrow::Status Write(const void* data, std::int64_t size) override {
    take_({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    size_bytes_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return size_bytes_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::function<void(std::string_view)> take_;
  std::int64_t size_bytes_ = 0;
};

}  // namespace forage
