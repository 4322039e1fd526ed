#include <fmt/format.h>
#include <unicode/decimfmt.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "engine/kernels/cast_kernels.h"
#include "engine/kernels/numbers.h"
#include "engine/kernels/registry.h"

// Java's DecimalFormat.
namespace forage::engine {
namespace {

class NumberPattern {
 public:
  explicit NumberPattern(std::string_view pattern)
      : moves_point_(pattern.find_first_of("%E@‰") != std::string_view::npos) {
    UErrorCode status = U_ZERO_ERROR;
    format_ = std::make_unique<icu::DecimalFormat>(
        icu::UnicodeString::fromUTF8(pattern),
        icu::DecimalFormatSymbols(icu::Locale::getUS(), status), status);
    if (U_FAILURE(status) != 0) {
      throw Error(
          {.cause = Quoted(pattern) + " is not a number pattern", .fix = "use one like #,##0.00"});
    }
  }

  // Valid until the next call.
  std::string_view Format(const VectorReader& in, Row row) {
    UErrorCode status = U_ZERO_ERROR;
    text_.remove();
    if (in.type().IsInteger()) {
      format_->format(in.Integer(row), text_);
    } else if (!in.type().IsFloating() || !std::isfinite(in.Real(row))) {
      format_->format(icu::StringPiece(CastToText(in, row, digits_)), text_, nullptr, status);
    } else if (const ShortestDigits shortest(in.Real(row));
               (moves_point_ || std::abs(shortest.digits) % 10 == 5) &&
               -shortest.exponent > format_->getMaximumFractionDigits()) {
      // Digits that look like a tie are rounded by the binary value, which is rarely one.
      format_->format(icu::StringPiece(fmt::format("{:.60e}", in.Real(row))), text_, nullptr,
                      status);
    } else {
      format_->format(in.Real(row), text_);
    }
    if (U_FAILURE(status) != 0) return CastToText(in, row, digits_);
    utf8_.clear();
    return text_.toUTF8String(utf8_);
  }

 private:
  bool moves_point_;
  std::unique_ptr<icu::DecimalFormat> format_;
  ByteBuffer digits_;
  icu::UnicodeString text_;
  std::string utf8_;
};

void FormatNumber(KernelCall& call) {
  constexpr std::int64_t kPlacesMax = 340;
  auto& patterns = call.Kept<CompiledCache<NumberPattern>>();
  SetRows(call, 2, [&](Row row) {
    const VectorReader& how = call.in[1];
    std::string pattern(how.type().IsText() ? how.Text(row) : "#,##0");
    const std::int64_t places = how.type().IsText() ? 0 : how.Integer(row);
    if (places < 0) throw Error({.cause = "format_number cannot show a negative number of places"});
    if (places > 0) pattern += '.' + std::string(std::min(places, kPlacesMax), '0');
    call.out.SetText(row, patterns.Get(pattern).Format(call.in[0], row));
  });
}

constexpr auto kNumberFormatKernels = std::to_array<Kernel>({{"format_number", FormatNumber}});

}  // namespace

std::span<const Kernel> NumberFormatKernels() { return kNumberFormatKernels; }

}  // namespace forage::engine
