#pragma once

#include <orc/OrcFile.hh>

#include <memory>
#include <string>

#include "formats/orc/orc_tail.h"
#include "formats/write/columnar_writer.h"

namespace forage {

// An ORC file that liborc writes, in a form that every reader of Hive's tables understands.
class OrcOutput : private orc::OutputStream {
 public:
  explicit OrcOutput(AppendingFile file) : file_(std::move(file)) {}

  bool is_open() const { return writer_ != nullptr; }
  // `options` need only the codec, and what is the caller's own choice.
  void Open(std::unique_ptr<orc::Type> type, orc::WriterOptions options, bool suits_old_hive);
  orc::Writer& writer() { return *writer_; }
  void flush() override { file_.Flush(); }
  void Close(bool has_hybrid_calendar);

 private:
  std::uint64_t getLength() const override { return file_.size_bytes() + tail_.size(); }
  std::uint64_t getNaturalWriteSize() const override { return 128 << 10; }
  void write(const void* data, std::size_t size) override;
  const std::string& getName() const override { return name_; }
  void close() override {}

  AppendingFile file_;
  std::string name_ = "staged ORC file";
  bool is_compressed_ = false;
  bool suits_old_hive_ = false;
  bool is_closing_ = false;
  std::string tail_;  // While it closes, the last bytes are held back to be edited.
  std::unique_ptr<orc::Type> type_;
  std::unique_ptr<orc::Writer> writer_;
};

}  // namespace forage
