#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "engine/kernels/characters.h"
#include "engine/kernels/registry.h"

namespace forage::engine {
namespace {

enum class Masked { kAll, kFirst, kLast, kAllButFirst, kAllButLast };

// One row of mask(value[, n], upper, lower, digit, other, number, day, month, year).
class Masking {
 public:
  Masking(KernelCall& call, Row row, Masked masked)
      : call_(call),
        row_(row),
        masked_(masked),
        first_option_(masked == Masked::kAll ? 1 : 2),
        count_(masked == Masked::kAll ? 0 : std::max(Argument(1, 4, false), 0)) {}

  void Run() {
    const VectorReader& in = call_.in[0];
    if (in.type().IsText()) return call_.out.SetText(row_, OfText(in.Text(row_)));
    if (in.type().IsInteger()) return call_.out.SetInteger(row_, OfInteger(in.Integer(row_)));
    if (in.kind() == TypeKind::kDate) return call_.out.Set(row_, OfDate(in.Get<int>(row_)));
    call_.out.SetNull(row_);
  }

 private:
  static constexpr int kUnmasked = -1;

  int Argument(std::size_t index, int otherwise, bool is_character) const {
    if (index >= call_.in.size() || call_.in[index].IsNull(row_)) return otherwise;
    const VectorReader& given = call_.in[index];
    if (given.type().IsInteger()) return static_cast<int>(given.Integer(row_));
    if (!given.type().IsText() || given.Text(row_).empty()) return otherwise;
    return static_cast<int>(is_character ? CodePointsOf(given.Text(row_))[0]
                                         : ParseInteger(given.Text(row_)).value_or(otherwise));
  }

  int Character(std::size_t option, int otherwise) const {
    return Argument(first_option_ + option, otherwise, true);
  }

  int Number(std::size_t option, int least, int most, int otherwise) const {
    const int value = Argument(first_option_ + option, otherwise, false);
    return value >= least && value <= most ? value : otherwise;
  }

  bool Hides(std::size_t index, std::size_t size) const {
    if (masked_ == Masked::kFirst) return index < count_;
    if (masked_ == Masked::kLast) return index + count_ >= size;
    return masked_ == Masked::kAllButLast ? index + count_ < size : index >= count_;
  }

  std::string_view OfText(std::string_view text) const {
    const std::array marks = {Character(0, 'X'), Character(1, 'x'), Character(2, 'n'),
                              Character(3, kUnmasked)};
    constexpr std::array kCategories = {UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LL,
                                        UTF8PROC_CATEGORY_ND};
    const std::size_t size = CountCharacters(text);
    ByteBuffer& out = call_.Scratch();
    for (std::size_t i = 0; !text.empty(); ++i) {
      const char32_t letter = TakeCodePoint(text);
      const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(letter));
      const int mark = marks.at(std::ranges::find(kCategories, category) - kCategories.begin());
      AppendCodePoint(mark != kUnmasked && Hides(i, size) ? mark : letter, out);
    }
    return out.view();
  }

  Int128 OfInteger(Int128 value) const {
    const std::string digits = value == 0 ? "" : fmt::format("{}", value < 0 ? -value : value);
    const int mark = Number(4, 0, 9, 1);
    Int128 result = 0;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      result = result * 10 + (Hides(i, digits.size()) ? mark : digits[i] - '0');
    }
    return value < 0 ? -result : result;
  }

  // Months count from 0 and years from 1900, as in java.sql.Date.
  std::int32_t OfDate(std::int32_t days) const {
    CivilDate date = CivilFromDays(days);
    const int day = Number(5, kUnmasked, 31, 1);
    const int month = Number(6, kUnmasked, 11, 0);
    const int year = Number(7, -1899, 8099, 0);
    if (day != kUnmasked) date.day = std::max(day, 1);
    if (month != kUnmasked) date.month = month + 1;
    if (year != kUnmasked) date.year = year + 1900;
    return DaysFromCivil(date);
  }

  KernelCall& call_;
  Row row_;
  Masked masked_;
  std::size_t first_option_;
  std::size_t count_;
};

template <Masked kMasked>
void Mask(KernelCall& call) {
  SetRows(call, 1, [&](Row row) { Masking(call, row, kMasked).Run(); });
}

constexpr auto kMaskKernels = std::to_array<Kernel>({
    {"mask", Mask<Masked::kAll>},
    {"mask_first_n", Mask<Masked::kFirst>},
    {"mask_last_n", Mask<Masked::kLast>},
    {"mask_show_first_n", Mask<Masked::kAllButFirst>},
    {"mask_show_last_n", Mask<Masked::kAllButLast>},
});

}  // namespace

std::span<const Kernel> MaskKernels() { return kMaskKernels; }

}  // namespace forage::engine
