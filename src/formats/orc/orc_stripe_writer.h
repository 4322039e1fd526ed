#pragma once

#include <orc/OrcFile.hh>

#include <memory>
#include <string>

#include "formats/orc/orc_output.h"

namespace forage {

// Has liborc write each stripe into memory, as a file of its own, and appends it to the output.
// liborc's writer never frees its buffers, so one that stayed open would hold megabytes.
class OrcStripeWriter : private orc::OutputStream {
 public:
  // `options` need only the codec, and what is the caller's own choice. `plain_bytes` is about the
  // size of a stripe's rows.
  OrcStripeWriter(OrcOutput& output, const orc::WriterOptions& options, std::size_t plain_bytes);

  void Add(orc::ColumnVectorBatch& rows);
  void Finish() { EndStripe(); }

 private:
  void StartStripe(bool has_text_as_binary);
  void EndStripe();

  std::uint64_t getLength() const override { return bytes_.size(); }
  std::uint64_t getNaturalWriteSize() const override { return 64 << 10; }
  void write(const void* data, std::size_t size) override {
    bytes_.Append({static_cast<const char*>(data), size});
  }
  const std::string& getName() const override { return name_; }
  void close() override {}

  OrcOutput& output_;
  orc::WriterOptions options_;
  std::string name_ = "ORC stripe";
  ByteBuffer bytes_;
  std::unique_ptr<orc::Type> binary_type_;  // Null unless this stripe has its text as binary.
  std::unique_ptr<orc::Writer> writer_;
};

}  // namespace forage
