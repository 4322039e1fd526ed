#include "engine/kernels/charset.h"

#include <unicode/unistr.h>

#include "base/error.h"
#include "base/text.h"

namespace forage::engine {

Charset::Charset(std::string_view name) : name_(name) {
  UErrorCode status = U_ZERO_ERROR;
  // ICU's version 2 is Java's UTF-16: big-endian after its mark.
  converter_.adoptInstead(
      ucnv_open(EqualsIgnoreCase(name, "UTF-16") ? "UTF-16,version=2" : name_.c_str(), &status));
  ucnv_setFromUCallBack(converter_.getAlias(), UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  if (name.empty() || U_FAILURE(status) != 0) {
    throw Error({.cause = "there is no character set " + Quoted(name),
                 .fix = "use a name such as UTF-8, GBK or ISO-8859-1"});
  }
  is_utf8_ = ucnv_getType(converter_.getAlias()) == UCNV_UTF8;
}

std::string_view Charset::Encode(std::string_view utf8) {
  if (is_utf8_) return utf8;
  const auto text = icu::UnicodeString::fromUTF8(utf8);
  result_.resize(
      UCNV_GET_MAX_BYTES_FOR_STRING(utf8.size(), ucnv_getMaxCharSize(converter_.getAlias())));
  UErrorCode status = U_ZERO_ERROR;
  const int size =
      text.extract(result_.data(), static_cast<int>(result_.size()), converter_.getAlias(), status);
  if (U_FAILURE(status) != 0) {
    throw Error({.cause = Quoted(utf8) + " has a character that " + name_ + " lacks"});
  }
  return {result_.data(), static_cast<std::size_t>(size)};
}

std::string_view Charset::Decode(std::string_view bytes, bool is_strict) {
  if (is_utf8_ && IsValidUtf8(bytes)) return bytes;
  UErrorCode status = U_ZERO_ERROR;
  ucnv_setToUCallBack(converter_.getAlias(),
                      is_strict ? UCNV_TO_U_CALLBACK_STOP : UCNV_TO_U_CALLBACK_SUBSTITUTE, nullptr,
                      nullptr, nullptr, &status);
  const icu::UnicodeString text(bytes.data(), static_cast<int>(bytes.size()), converter_.getAlias(),
                                status);
  if (U_FAILURE(status) != 0) throw Error({.cause = Quoted(bytes) + " is not valid " + name_});
  result_.clear();
  return text.toUTF8String(result_);
}

}  // namespace forage::engine
