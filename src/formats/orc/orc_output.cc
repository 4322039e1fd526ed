#include "formats/orc/orc_output.h"

namespace forage {

void OrcOutput::Open(std::unique_ptr<orc::Type> type, orc::WriterOptions options,
                     bool suits_old_hive) {
  type_ = std::move(type);
  is_compressed_ = options.getCompression() != orc::CompressionKind_NONE;
  suits_old_hive_ = suits_old_hive;
  options
      .setFileVersion(orc::FileVersion::v_0_11())  // Its run lengths are quicker to encode.
      .setCompressionBlockSize(64 << 10)
      .setTimezoneName("GMT");
  if (MustHideOrcStatistics(*type_, suits_old_hive)) options.setRowIndexStride(0);
  writer_ = orc::createWriter(*type_, this, options);
}

void OrcOutput::write(const void* data, std::size_t size) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  if (!is_closing_) return file_.Write(bytes);
  tail_ += bytes;
  if (tail_.size() <= kOrcPostscriptMaxBytes) return;
  const std::size_t passed = tail_.size() - kOrcPostscriptMaxBytes;
  file_.Write({tail_.data(), passed});
  tail_.erase(0, passed);
}

void OrcOutput::Close(bool has_hybrid_calendar) {
  is_closing_ = true;
  writer_->close();
  MarkOrcTail(tail_, {has_hybrid_calendar, suits_old_hive_}, *type_, is_compressed_);
  file_.Write(tail_);
  file_.Flush();
}

}  // namespace forage
