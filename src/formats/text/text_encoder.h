#pragma once

#include <memory>

#include "formats/encoders.h"

namespace forage {

// Lines of Hive's LazySimpleSerDe.
std::unique_ptr<RowEncoder> NewTextEncoder(const Schema& schema, const Properties& properties,
                                           const EncoderOptions& options);

// The same for a script, which gets a value even if that holds a delimiter or a line break.
std::unique_ptr<RowEncoder> NewUncheckedTextEncoder(const Schema& schema,
                                                    const Properties& properties);

// The same values, for a format that keeps its fields apart by other means.
class FieldEncoder {
 public:
  virtual ~FieldEncoder() = default;

  virtual void EncodeAlone(std::span<const ColumnView> columns, std::size_t index, std::int64_t row,
                           ByteBuffer& out) = 0;
};

std::unique_ptr<FieldEncoder> NewFieldEncoder(const Schema& schema, const Properties& properties,
                                              const EncoderOptions& options);

// Whether text written under an EscapingTrial can be turned back into this layout's.
bool CanTryEscaping(const Properties& properties);

// Turns a trial's text, in pieces, into what it would have been with no escaping.
class BackslashHalver {
 public:
  void Append(std::string_view piece, ByteBuffer& out);

 private:
  bool follows_backslash_ = false;
};

}  // namespace forage
