#include "formats/records/text_output.h"

#include <fmt/format.h>

#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "formats/read/byte_stream.h"

namespace forage {

TextOutput::TextOutput(std::string path, bool is_gzip, std::string encoding)
    : path_(std::move(path)),
      encoding_(std::move(encoding)),
      file_(gzopen(path_.c_str(), is_gzip ? "wbe" : "wbeT"), gzclose) {  // T writes plain bytes.
  if (!file_) throw SystemError(path_, "cannot write", errno);
  gzbuffer(file_.get(), 256 << 10);
  if (IsUtf8Name(encoding_)) return;
  // A name that ends in //IGNORE or //TRANSLIT would change values.
  converter_.emplace("UTF-8", encoding_.substr(0, encoding_.find('/')));
}

// On failure, `text` starts at the character that the encoding lacks.
bool TextOutput::Encode(std::string_view& text) {
  encoded_.Truncate(0);
  return converter_->Convert(text, encoded_) == Transcoder::Outcome::kExact;
}

bool TextOutput::CanEncode(std::string_view text) { return !converter_ || Encode(text); }

std::string_view TextOutput::Encoded(std::string_view text) {
  if (!converter_) return text;
  if (Encode(text)) return encoded_.view();
  throw Error(
      {.cause = fmt::format("{} lacks the first character of {}", encoding_, Quoted(Trim(text))),
       .fix = "use UTF-8 or GB18030, which have every character"});
}

void TextOutput::Write(std::string_view text) {
  text = Encoded(text);
  if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) {
    throw SystemError(path_, "cannot write", errno);
  }
}

void TextOutput::WriteByteOrderMark() {
  // iconv starts these two with one by itself.
  if (EqualsIgnoreCase(encoding_, "UTF-16") || EqualsIgnoreCase(encoding_, "UTF-32")) return;
  Write("\uFEFF");
}

void TextOutput::Close() {
  if (gzclose(file_.release()) != Z_OK) throw SystemError(path_, "cannot write", errno);
}

}  // namespace forage
