#include "formats/read/charsets.h"

#include <iconv.h>
#include <unicode/ucnv.h>

#include <cerrno>
#include <cstdint>

#include "base/text.h"
#include "formats/read/byte_stream.h"

namespace forage {
namespace {

bool IsOpen(iconv_t converter) { return reinterpret_cast<std::intptr_t>(converter) != -1; }

bool IconvKnows(const char* name) {
  iconv_t converter = iconv_open("UTF-8", name);
  if (IsOpen(converter)) iconv_close(converter);
  return IsOpen(converter);
}

// ICU's table of aliases has the names that only Java uses.
std::string IconvName(const std::string& name) {
  // After a slash, iconv takes options that would drop or change characters.
  if (name.find('/') != std::string::npos) throw UnknownEncoding(name);
  if (IconvKnows(name.c_str())) return name;
  for (const char* standard : {"MIME", "IANA", "WINDOWS", "JAVA"}) {
    UErrorCode status = U_ZERO_ERROR;
    const char* alias = ucnv_getStandardName(name.c_str(), standard, &status);
    if (alias != nullptr && IconvKnows(alias)) return alias;
  }
  throw UnknownEncoding(name);
}

bool HasIanaName(const std::string& name, std::string_view wanted) {
  UErrorCode status = U_ZERO_ERROR;
  const char* found = ucnv_getStandardName(name.c_str(), "IANA", &status);
  return found != nullptr && found == wanted;
}

// iconv's Shift_JIS reads a backslash as a yen sign, which would undo \N and every escape.
std::string IconvSourceName(const std::string& name) {
  return HasIanaName(name, "Shift_JIS") ? "CP932" : IconvName(name);
}

}  // namespace

std::string CharsetOf(const Properties& properties) {
  const std::string name(Trim(FindProperty(properties, "serialization.encoding").value_or("")));
  if (IsUtf8Name(name)) return "";
  const std::string charset = ToUpper(IconvName(name));
  return IsUtf8Name(charset) ? "" : charset;
}

Transcoder::Transcoder(const std::string& from, const std::string& to)
    : rare_pairs_(HasIanaName(from, "GBK") ? std::make_unique<Transcoder>("GB18030", to) : nullptr),
      converter_(iconv_open(IconvName(to).c_str(), IconvSourceName(from).c_str())) {
  if (!IsOpen(converter_)) throw UnknownEncoding(IsUtf8Name(to) ? from : to);
}

Transcoder::~Transcoder() { iconv_close(converter_); }

Transcoder::Outcome Transcoder::Convert(std::string_view& text, ByteBuffer& out) {
  Outcome outcome = Outcome::kExact;
  while (!text.empty()) {
    char* in = const_cast<char*>(text.data());
    std::size_t in_left = text.size();
    std::size_t out_left = 8 * text.size() + 16;
    char* end = out.Room(out_left);
    const std::size_t approximated = iconv(converter_, &in, &in_left, &end, &out_left);
    const int reason = errno;
    out.Keep(end);
    text = {in, in_left};
    if (in_left > 0 && reason == EILSEQ && ConvertRarePair(text, out)) continue;
    if (in_left > 0 && reason != E2BIG)
      return reason == EINVAL ? Outcome::kCutOff : Outcome::kInvalid;
    if (in_left == 0 && approximated > 0) outcome = Outcome::kApproximate;
  }
  return outcome;
}

// iconv's GBK lacks some 2,000 pairs of bytes that Java's has, and GB18030 has them all. If such a
// pair were taken apart, its second byte could become a delimiter, or swallow the one after it.
bool Transcoder::ConvertRarePair(std::string_view& text, ByteBuffer& out) {
  std::string_view pair = text.substr(0, 2);
  if (!rare_pairs_ || rare_pairs_->Convert(pair, out) != Outcome::kExact) return false;
  text.remove_prefix(2);
  return true;
}

void Transcoder::ConvertPiece(std::string_view& text, bool is_last, std::string_view replacement,
                              ByteBuffer& out) {
  while (true) {
    const bool is_cut_off = Convert(text, out) == Outcome::kCutOff;
    if (text.empty() || (is_cut_off && !is_last)) return;
    out.Append(replacement);
    text.remove_prefix(1);
  }
}

std::string_view Transcoder::ConvertWhole(std::string_view text, std::string_view replacement) {
  iconv(converter_, nullptr, nullptr, nullptr, nullptr);
  whole_.Truncate(0);
  ConvertPiece(text, true, replacement, whole_);
  // A few character sets hold a letter back, in case an accent follows.
  std::size_t out_left = 16;
  char* end = whole_.Room(out_left);
  iconv(converter_, nullptr, nullptr, &end, &out_left);
  whole_.Keep(end);
  return whole_.view();
}

}  // namespace forage
